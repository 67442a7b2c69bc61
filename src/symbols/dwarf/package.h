#pragma once

#include "symbols/dwarf/unit.h"

namespace perfsym::core::dwarf {

/// The parts of a .dwp file's sections that belong to the split unit `id`. `index` is its .debug_cu_index.
std::optional<Sections> sections_of_packed_unit(const Sections& package, Bytes index, std::uint64_t id);

}  // namespace perfsym::core::dwarf
