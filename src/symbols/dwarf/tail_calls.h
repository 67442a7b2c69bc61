#pragma once

#include "symbols/dwarf/unit.h"

namespace perfsym::core::dwarf {

/// A jump that leaves a function for another. A target with neither a name nor an address is not known.
struct TailCall {
  std::uint64_t end = 0;  ///< Of the jump, or at least one byte into it.
  std::string_view target_name;
  std::uint64_t target_address = 0;
};

/// Those of the function whose entry is at `offset`. None unless its compiler says that it has listed them all.
std::optional<std::vector<TailCall>> read_tail_calls(const Unit& unit, std::uint64_t offset);

}  // namespace perfsym::core::dwarf
