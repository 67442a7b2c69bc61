#pragma once

#include "base/range_index.h"
#include "elf/elf_file.h"
#include "symbols/dwarf/unit.h"

namespace perfsym::core {

/// The units of a file's DWARF, and which addresses each describes.
struct CodeUnits {
  /// Throws CorruptInput.
  CodeUnits(const ElfFile& file, std::function<const dwarf::UnitList*()> find_supplement);

  dwarf::UnitList list;
  std::uint64_t lowest_code;  ///< Code below it was dropped by the linker.
  RangeIndex<std::uint32_t> ranges;
  std::vector<std::string> damage;
};

}  // namespace perfsym::core
