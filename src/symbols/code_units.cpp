#include "symbols/code_units.h"

#include "base/error.h"
#include "symbols/companion_files.h"

namespace perfsym::core {
namespace {

using UnitRanges = std::vector<RangeIndex<std::uint32_t>::Range>;

std::uint64_t lowest_code_address(const ElfFile& file) {
  std::uint64_t lowest = UINT64_MAX;
  for (const Section& section : file.sections()) {
    if (section.is_code()) lowest = std::min(lowest, section.address.value);
  }
  return lowest == UINT64_MAX ? 1 : lowest;
}

void read_listed_ranges(const ElfFile& file, const CodeUnits& units, UnitRanges& ranges, std::vector<bool>& is_listed) {
  for (ByteCursor section(file.content(".debug_aranges"), file.order()); !section.empty();) {
    std::uint8_t offset_size = 4;
    ByteCursor table = dwarf::split_table(section, offset_size);
    table.skip(2);  // version
    const auto unit = static_cast<std::uint32_t>(units.list.index_of_unit_holding(table.sized(offset_size)));
    const unsigned address_size = table.u8();
    if (unit == is_listed.size() || (address_size != 4 && address_size != 8))
      throw CorruptInput("a table of address ranges is damaged");
    table.skip(table.left() % (std::size_t{2} * address_size));
    while (!table.empty()) {
      const std::uint64_t start = table.sized(address_size);
      const std::uint64_t size = table.sized(address_size);
      if (start >= units.lowest_code && size > 0) ranges.push_back({start, saturating_add(start, size), unit});
    }
    is_listed[unit] = true;
  }
}

}  // namespace

CodeUnits::CodeUnits(const ElfFile& file, std::function<const dwarf::UnitList*()> find_supplement)
    : list(dwarf_sections(file), nullptr, std::move(find_supplement)), lowest_code(lowest_code_address(file)) {
  if (!list.damage().empty()) damage.push_back(list.damage());
  UnitRanges found;
  std::vector<bool> is_listed(list.units().size());
  try {
    read_listed_ranges(file, *this, found, is_listed);
  } catch (const CorruptInput&) {
    found.clear();
    is_listed.assign(list.units().size(), false);
  }
  // clang lists nothing, and one program can have units of several compilers.
  for (std::uint32_t index = 0; index < list.units().size(); ++index) {
    const dwarf::Unit& unit = *list.units()[index];
    if (is_listed[index] || !unit.may_have_code()) continue;
    std::vector<dwarf::AddressRange> own;
    try {
      unit.add_ranges(unit.root().entry, own);
    } catch (const CorruptInput& error) {
      damage.emplace_back(error.what());
    }
    // perf inject makes files of one unit that has lines, but does not say for which addresses.
    if (own.empty() && list.units().size() == 1) own.push_back({lowest_code, UINT64_MAX});
    for (const dwarf::AddressRange& range : own) {
      if (range.start >= lowest_code) found.push_back({range.start, range.end, index});
    }
  }
  // Each unit that had a copy of a merged function claims the one that was kept, which is the first unit's.
  ranges = RangeIndex<std::uint32_t>(std::move(found), [](const auto& a, const auto& b) { return a.value < b.value; });
}

}  // namespace perfsym::core
