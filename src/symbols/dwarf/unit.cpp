#include "symbols/dwarf/unit.h"

#include <dwarf.h>
#include <fmt/format.h>

#include "base/error.h"
#include "base/limits.h"

namespace perfsym::core::dwarf {
namespace {

[[gnu::always_inline]] inline void store_attribute(std::uint16_t name, const Value& value, Entry& entry) {
  const auto small = static_cast<std::uint32_t>(value.number);
  switch (name) {
    case DW_AT_name: entry.name = value; break;
    case DW_AT_linkage_name:
    case DW_AT_MIPS_linkage_name: entry.linkage_name = value; break;
    case DW_AT_abstract_origin:
    case DW_AT_specification: entry.origin = value; break;
    case DW_AT_low_pc: entry.low_pc = value; break;
    case DW_AT_high_pc: entry.high_pc = value; break;
    case DW_AT_ranges: entry.ranges = value; break;
    case DW_AT_call_file: entry.call_file = small; break;
    case DW_AT_call_line: entry.call_line = small; break;
    case DW_AT_call_column: entry.call_column = small; break;
    case DW_AT_decl_file: entry.declaration_file = small; break;
    case DW_AT_decl_line: entry.declaration_line = small; break;
    default: break;
  }
}

Value read_attribute(ByteCursor& cursor, const AttributeSpec& attribute, Layout layout) {
  Value value = read_value(cursor, attribute.form, layout);
  if (attribute.form == DW_FORM_implicit_const) value.number = static_cast<std::uint64_t>(attribute.implicit_value);
  return value;
}

std::string_view text_at(Bytes section, std::uint64_t offset) {
  if (offset >= section.size()) throw CorruptInput("a string lies outside its section");
  return text_until_nul(clamped(section, offset, limits::kNameLength));
}

bool is_address_index(std::uint16_t form) {
  return form == DW_FORM_addrx || form == DW_FORM_GNU_addr_index || (form >= DW_FORM_addrx1 && form <= DW_FORM_addrx4);
}

}  // namespace

ByteCursor split_table(ByteCursor& cursor, std::uint8_t& offset_size) {
  const std::uint32_t size = cursor.u32();
  offset_size = size == UINT32_MAX ? 8 : 4;
  return cursor.split(size == UINT32_MAX ? cursor.u64() : size);
}

Unit::Unit(const UnitList& list, std::uint64_t offset) : list_(list), offset_(offset) {
  const Bytes info = list.sections().info;
  ByteCursor section(info, list.sections().order, offset);
  ByteCursor header = split_table(section, layout_.offset_size);
  end_ = info.size() - section.left();
  if (header.empty()) return;  // padding
  layout_.version = header.u16();
  if (layout_.version < 2 || layout_.version > 5)
    throw CorruptInput(fmt::format("DWARF version {} is not supported", layout_.version));
  const std::uint8_t type = layout_.version == 5 ? header.u8() : std::uint8_t{DW_UT_compile};
  if (layout_.version == 5) layout_.address_size = header.u8();
  abbreviations_offset_ = header.sized(layout_.offset_size);
  if (layout_.version < 5) layout_.address_size = header.u8();
  if (layout_.address_size != 4 && layout_.address_size != 8)
    throw CorruptInput("addresses are neither 4 nor 8 bytes long");
  if (type == DW_UT_skeleton || type == DW_UT_split_compile) split_id_ = header.u64();
  if (type == DW_UT_type || type == DW_UT_split_type) header.skip(8 + layout_.offset_size);
  may_have_code_ = type == DW_UT_compile || split_id_.has_value();
  first_entry_ = offset_of(header);
}

ByteCursor Unit::cursor_at(std::uint64_t offset) const {
  return {list_.sections().info.first(end_), list_.sections().order, offset};
}

const AbbreviationTable& Unit::abbreviations() const {
  return *abbreviations_.get([this] {
    return std::make_unique<const AbbreviationTable>(
        ByteCursor(list_.sections().abbreviations, list_.sections().order, abbreviations_offset_), layout_);
  });
}

Unit::Root Unit::read_root() const {
  Root root{.split_id = split_id_};
  if (list_.skeleton() != nullptr && layout_.version == 5) {  // a split unit's tables start right after their headers
    root.string_offsets_base = layout_.offset_size == 4 ? 8 : 16;
    root.range_lists_base = layout_.offset_size == 4 ? 12 : 20;
  }
  ByteCursor cursor = cursor_at(first_entry_);
  const std::uint64_t code = cursor.uleb();
  if (code == 0) return root;
  // Most units are never looked into, so their abbreviations are not kept.
  const AbbreviationTable table({list_.sections().abbreviations, list_.sections().order, abbreviations_offset_},
                                layout_, code);
  for (const AttributeSpec& attribute : table.attributes(table.find(code))) {
    const Value value = read_attribute(cursor, attribute, layout_);
    switch (attribute.name) {
      case DW_AT_comp_dir: root.folder = value; break;
      case DW_AT_dwo_name:
      case DW_AT_GNU_dwo_name: root.split_name = value; break;
      case DW_AT_GNU_dwo_id: root.split_id = value.number; break;
      case DW_AT_stmt_list: root.line_program = value.number; break;
      case DW_AT_str_offsets_base: root.string_offsets_base = value.number; break;
      case DW_AT_addr_base:
      case DW_AT_GNU_addr_base: root.addresses_base = value.number; break;
      case DW_AT_rnglists_base: root.range_lists_base = value.number; break;
      case DW_AT_GNU_ranges_base: root.split_ranges_base = value.number; break;
      default: store_attribute(attribute.name, value, root.entry);
    }
  }
  return root;
}

Entry Unit::read_entry(const Abbreviation& abbreviation, ByteCursor& cursor) const {
  Entry entry;
  for (const AttributeSpec& attribute : abbreviations().attributes(abbreviation)) {
    store_attribute(attribute.name, read_attribute(cursor, attribute, layout_), entry);
  }
  return entry;
}

Entry Unit::entry_at(std::uint64_t offset) const {
  ByteCursor cursor = cursor_at(offset);
  const Abbreviation& abbreviation = abbreviations().find(cursor.uleb());
  return read_entry(abbreviation, cursor);
}

std::string_view Unit::text(const Value& value) const {
  const Sections& sections = list_.sections();
  switch (value.form) {
    case DW_FORM_string: return as_text({value.text, std::min<std::size_t>(value.number, limits::kNameLength)});
    case DW_FORM_strp: return text_at(sections.strings, value.number);
    case DW_FORM_line_strp: return text_at(sections.line_strings, value.number);
    case DW_FORM_strp_sup:
    case DW_FORM_GNU_strp_alt:
      return list_.supplement() == nullptr ? "" : text_at(list_.supplement()->sections().strings, value.number);
    case DW_FORM_strx:
    case DW_FORM_strx1:
    case DW_FORM_strx2:
    case DW_FORM_strx3:
    case DW_FORM_strx4:
    case DW_FORM_GNU_str_index: {
      ByteCursor slot(sections.string_offsets, sections.order,
                      root().string_offsets_base + value.number * layout_.offset_size);
      return text_at(sections.strings, slot.sized(layout_.offset_size));
    }
    default: return "";
  }
}

std::optional<Unit::Target> Unit::follow(const Value& reference) const {
  if (reference.form >= DW_FORM_ref1 && reference.form <= DW_FORM_ref_udata)
    return Target{this, offset_ + reference.number};
  const UnitList* list = reference.form == DW_FORM_ref_addr ? &list_ : nullptr;
  if (reference.form == DW_FORM_GNU_ref_alt || reference.form == DW_FORM_ref_sup4 || reference.form == DW_FORM_ref_sup8)
    list = list_.supplement();
  if (list == nullptr) return std::nullopt;
  const std::size_t index = list->index_of_unit_holding(reference.number);
  if (index == list->units().size()) throw CorruptInput("a reference leads outside all units");
  return Target{list->units()[index].get(), reference.number};
}

std::uint64_t Unit::indexed_address(std::uint64_t index) const {
  const Unit& owner = list_.skeleton() != nullptr ? *list_.skeleton() : *this;
  const Sections& sections = owner.list_.sections();
  return ByteCursor(sections.addresses, sections.order, owner.root().addresses_base + index * layout_.address_size)
      .sized(layout_.address_size);
}

std::uint64_t Unit::address(const Value& value) const {
  return is_address_index(value.form) ? indexed_address(value.number) : value.number;
}

void Unit::add_ranges(const Entry& entry, std::vector<AddressRange>& ranges) const {
  if (entry.ranges) {
    const Unit& owner = list_.skeleton() != nullptr ? *list_.skeleton() : *this;
    const std::uint64_t base = owner.address(owner.root().entry.low_pc);
    if (layout_.version == 5) {
      add_range_list(entry.ranges, base, ranges);
    } else {
      owner.add_old_ranges(entry.ranges.number + (&owner == this ? 0 : owner.root().split_ranges_base), base, ranges);
    }
  } else if (entry.low_pc && entry.high_pc) {
    const std::uint64_t start = address(entry.low_pc);
    const bool is_length = entry.high_pc.form != DW_FORM_addr && !is_address_index(entry.high_pc.form);
    ranges.push_back({start, is_length ? start + entry.high_pc.number : address(entry.high_pc)});
  }
}

void Unit::add_old_ranges(std::uint64_t offset, std::uint64_t base, std::vector<AddressRange>& ranges) const {
  const std::uint64_t new_base_mark = layout_.address_size == 8 ? UINT64_MAX : UINT32_MAX;
  for (ByteCursor cursor(list_.sections().ranges, list_.sections().order, offset);;) {
    const std::uint64_t start = cursor.sized(layout_.address_size);
    const std::uint64_t end = cursor.sized(layout_.address_size);
    if (start == 0 && end == 0) return;
    if (start == new_base_mark) {
      base = end;
    } else {
      ranges.push_back({base + start, base + end});
    }
  }
}

void Unit::add_range_list(const Value& list, std::uint64_t base, std::vector<AddressRange>& ranges) const {
  const Sections& sections = list_.sections();
  std::uint64_t offset = list.number;
  if (list.form == DW_FORM_rnglistx) {
    const std::uint64_t table = root().range_lists_base;
    offset = table + ByteCursor(sections.range_lists, sections.order, table + list.number * layout_.offset_size)
                         .sized(layout_.offset_size);
  }
  for (ByteCursor cursor(sections.range_lists, sections.order, offset);;) {
    const auto add_length = [&](std::uint64_t start) { ranges.push_back({start, start + cursor.uleb()}); };
    switch (cursor.u8()) {
      case DW_RLE_end_of_list: return;
      case DW_RLE_base_addressx: base = indexed_address(cursor.uleb()); break;
      case DW_RLE_base_address: base = cursor.sized(layout_.address_size); break;
      case DW_RLE_offset_pair: ranges.push_back({base + cursor.uleb(), base + cursor.uleb()}); break;
      case DW_RLE_startx_endx:
        ranges.push_back({indexed_address(cursor.uleb()), indexed_address(cursor.uleb())});
        break;
      case DW_RLE_start_end:
        ranges.push_back({cursor.sized(layout_.address_size), cursor.sized(layout_.address_size)});
        break;
      case DW_RLE_startx_length: add_length(indexed_address(cursor.uleb())); break;
      case DW_RLE_start_length: add_length(cursor.sized(layout_.address_size)); break;
      default: throw CorruptInput("unknown entry in a range list");
    }
  }
}

UnitList::UnitList(const Sections& sections, const Unit* skeleton, std::function<const UnitList*()> find_supplement)
    : sections_(sections), skeleton_(skeleton), find_supplement_(std::move(find_supplement)) {
  try {
    for (std::uint64_t offset = 0; offset < sections_.info.size();) {
      auto unit = std::make_unique<Unit>(*this, offset);
      offset = unit->end();
      if (unit->first_entry() != 0) units_.push_back(std::move(unit));
    }
  } catch (const CorruptInput& error) {
    damage_ = error.what();
  }
}

std::size_t UnitList::index_of_unit_holding(std::uint64_t offset) const {
  return static_cast<std::size_t>(std::ranges::upper_bound(units_, offset, {}, &Unit::end) - units_.begin());
}

}  // namespace perfsym::core::dwarf
