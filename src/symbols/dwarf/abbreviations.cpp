#include "symbols/dwarf/abbreviations.h"

#include <dwarf.h>
#include <fmt/format.h>

#include "base/error.h"

namespace perfsym::core::dwarf {
namespace {

constexpr int kNoFixedSize = -1;

[[gnu::always_inline]] inline int fixed_size(std::uint16_t form, Layout layout) {
  switch (form) {
    case DW_FORM_flag_present:
    case DW_FORM_implicit_const: return 0;
    case DW_FORM_data1:
    case DW_FORM_flag:
    case DW_FORM_ref1:
    case DW_FORM_strx1:
    case DW_FORM_addrx1: return 1;
    case DW_FORM_data2:
    case DW_FORM_ref2:
    case DW_FORM_strx2:
    case DW_FORM_addrx2: return 2;
    case DW_FORM_strx3:
    case DW_FORM_addrx3: return 3;
    case DW_FORM_data4:
    case DW_FORM_ref4:
    case DW_FORM_ref_sup4:
    case DW_FORM_strx4:
    case DW_FORM_addrx4: return 4;
    case DW_FORM_data8:
    case DW_FORM_ref8:
    case DW_FORM_ref_sig8:
    case DW_FORM_ref_sup8: return 8;
    case DW_FORM_addr: return layout.address_size;
    case DW_FORM_ref_addr: return layout.version == 2 ? layout.address_size : layout.offset_size;
    case DW_FORM_strp:
    case DW_FORM_line_strp:
    case DW_FORM_strp_sup:
    case DW_FORM_sec_offset:
    case DW_FORM_GNU_ref_alt:
    case DW_FORM_GNU_strp_alt: return layout.offset_size;
    default: return kNoFixedSize;
  }
}

}  // namespace

Value read_value(ByteCursor& cursor, std::uint16_t form, Layout layout) {
  if (form == DW_FORM_indirect) form = static_cast<std::uint16_t>(cursor.uleb());
  Value value{.form = form};
  if (const int size = fixed_size(form, layout); size != kNoFixedSize) {
    if (size > 0) value.number = size == 1 ? cursor.u8() : cursor.sized(static_cast<unsigned>(size));
    return value;
  }
  switch (form) {
    case DW_FORM_udata:
    case DW_FORM_ref_udata:
    case DW_FORM_strx:
    case DW_FORM_addrx:
    case DW_FORM_loclistx:
    case DW_FORM_rnglistx:
    case DW_FORM_GNU_addr_index:
    case DW_FORM_GNU_str_index: value.number = cursor.uleb(); break;
    case DW_FORM_sdata: value.number = static_cast<std::uint64_t>(cursor.sleb()); break;
    case DW_FORM_string:
      value.text = cursor.position();
      value.number = cursor.c_string().size();
      break;
    case DW_FORM_exprloc:
    case DW_FORM_block: cursor.skip(cursor.uleb()); break;
    case DW_FORM_block1: cursor.skip(cursor.u8()); break;
    case DW_FORM_block2: cursor.skip(cursor.u16()); break;
    case DW_FORM_block4: cursor.skip(cursor.u32()); break;
    case DW_FORM_data16: cursor.skip(16); break;
    default: throw CorruptInput(fmt::format("unknown form 0x{:x}", form));
  }
  return value;
}

AbbreviationTable::AbbreviationTable(ByteCursor cursor, Layout layout, std::uint64_t last_code) : layout_(layout) {
  constexpr std::uint16_t kMostAttributes = 256;
  for (std::uint64_t code = cursor.uleb(); code != 0; code = code == last_code || cursor.empty() ? 0 : cursor.uleb()) {
    Abbreviation abbreviation{.first_attribute = static_cast<std::uint32_t>(attributes_.size()),
                              .tag = static_cast<std::uint16_t>(cursor.uleb())};
    abbreviation.has_children = cursor.u8() != 0;
    for (;;) {
      AttributeSpec attribute{static_cast<std::uint16_t>(cursor.uleb()), static_cast<std::uint16_t>(cursor.uleb()), 0};
      if (attribute.name == 0 && attribute.form == 0) break;
      if (attribute.form == DW_FORM_implicit_const) attribute.implicit_value = static_cast<std::int32_t>(cursor.sleb());
      if (++abbreviation.attribute_count > kMostAttributes)
        throw CorruptInput("an abbreviation has too many attributes");
      attributes_.push_back(attribute);
      abbreviation.has_code =
          abbreviation.has_code || attribute.name == DW_AT_high_pc || attribute.name == DW_AT_ranges;
      const int size = fixed_size(attribute.form, layout);
      const bool is_variable = size == kNoFixedSize || abbreviation.size == Abbreviation::kVariableSize;
      abbreviation.size =
          is_variable ? Abbreviation::kVariableSize : static_cast<std::uint16_t>(abbreviation.size + size);
    }
    if (code == in_order_.size() + 1) {
      in_order_.push_back(abbreviation);
    } else {
      others_.emplace(code, abbreviation);
    }
  }
}

const Abbreviation& AbbreviationTable::find_other(std::uint64_t code) const {
  const auto found = others_.find(code);
  if (found == others_.end()) throw CorruptInput(fmt::format("unknown abbreviation {}", code));
  return found->second;
}

}  // namespace perfsym::core::dwarf
