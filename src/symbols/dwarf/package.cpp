#include "symbols/dwarf/package.h"

#include <dwarf.h>

#include "base/error.h"

namespace perfsym::core::dwarf {
namespace {

/// From 1; 0 if the id is not in the hash table.
std::uint32_t find_package_row(Words ids, Bytes rows, std::endian order, std::uint64_t id) {
  const std::uint64_t mask = ids.size() - 1;
  std::uint64_t slot = id & mask;
  for (std::size_t probes = 0; probes < ids.size(); ++probes, slot = (slot + ((id >> 32U & mask) | 1U)) & mask) {
    const auto row = load<std::uint32_t>(&rows[4 * slot], order);
    if (row == 0 || ids[slot] == id) return row;
  }
  return 0;
}

}  // namespace

std::optional<Sections> sections_of_packed_unit(const Sections& package, Bytes index, std::uint64_t id) {
  const std::endian order = package.order;
  ByteCursor cursor(index, order);
  const bool is_gnu_format = cursor.u32() == 2;
  const std::uint64_t columns = cursor.u32();
  const std::uint64_t units = cursor.u32();
  const std::uint64_t slots = cursor.u32();
  const Words ids = cursor.words(slots);
  const std::uint32_t row = find_package_row(ids, cursor.take(slots, 4), order, id);
  if (row == 0) return std::nullopt;
  if (row > units) throw CorruptInput("the index of a package is damaged");
  ByteCursor kinds(cursor.take(columns, 4), order);
  ByteCursor offsets(cursor.take(units, 4 * columns), order, 4 * columns * (row - 1));
  ByteCursor sizes(cursor.take(units, 4 * columns), order, 4 * columns * (row - 1));
  Sections unit = package;
  while (!kinds.empty()) {
    const std::uint32_t kind = kinds.u32();
    const std::uint32_t offset = offsets.u32();
    const std::uint32_t size = sizes.u32();
    if (kind == DW_SECT_INFO) unit.info = clamped(package.info, offset, size);
    if (kind == DW_SECT_ABBREV) unit.abbreviations = clamped(package.abbreviations, offset, size);
    if (kind == DW_SECT_STR_OFFSETS) unit.string_offsets = clamped(package.string_offsets, offset, size);
    if (kind == DW_SECT_RNGLISTS && !is_gnu_format) unit.range_lists = clamped(package.range_lists, offset, size);
  }
  return unit;
}

}  // namespace perfsym::core::dwarf
