#include "symbols/dwarf/tail_calls.h"

#include <dwarf.h>

#include "symbols/dwarf/function_index.h"

namespace perfsym::core::dwarf {
namespace {

struct CallSite {
  bool is_tail_call = false;
  bool lists_all = false;  ///< Of a function.
  std::uint64_t end = 0;
  Value origin;
};

CallSite read_call_site(const Unit& unit, const Abbreviation& abbreviation, ByteCursor& cursor) {
  CallSite site;
  for (const AttributeSpec& attribute : unit.abbreviations().attributes(abbreviation)) {
    const Value value = read_value(cursor, attribute.form, unit.layout());
    switch (attribute.name) {
      case DW_AT_call_tail_call:
      case DW_AT_GNU_tail_call: site.is_tail_call = true; break;
      case DW_AT_call_all_calls:
      case DW_AT_call_all_tail_calls:
      case DW_AT_GNU_all_call_sites:
      case DW_AT_GNU_all_tail_call_sites: site.lists_all = true; break;
      case DW_AT_call_return_pc:
      case DW_AT_low_pc: site.end = unit.address(value); break;
      case DW_AT_call_pc: site.end = std::max(site.end, unit.address(value) + 1); break;
      case DW_AT_call_origin:
      case DW_AT_abstract_origin: site.origin = value; break;
      default: break;
    }
  }
  return site;
}

TailCall with_target(const Unit& unit, const CallSite& site) {
  const auto origin = unit.follow(site.origin);
  if (!origin) return {site.end};
  std::vector<AddressRange> ranges;
  origin->unit->add_ranges(origin->unit->entry_at(origin->offset), ranges);
  return {site.end, read_scope(*origin->unit, origin->offset).name, ranges.empty() ? 0 : ranges.front().start};
}

}  // namespace

std::optional<std::vector<TailCall>> read_tail_calls(const Unit& unit, std::uint64_t offset) {
  const AbbreviationTable& table = unit.abbreviations();
  ByteCursor cursor = unit.cursor_at(offset);
  const Abbreviation& function = table.find(cursor.uleb());
  if (!read_call_site(unit, function, cursor).lists_all) return std::nullopt;
  std::vector<TailCall> calls;
  // For each open entry, whether it belongs to this function and not to one that is defined inside it.
  for (std::vector<bool> open(function.has_children ? 1 : 0, true); !open.empty();) {
    const std::uint64_t code = cursor.uleb();
    if (code == 0) {
      open.pop_back();
      continue;
    }
    const Abbreviation& entry = table.find(code);
    if (open.back() && (entry.tag == DW_TAG_call_site || entry.tag == DW_TAG_GNU_call_site)) {
      if (const CallSite site = read_call_site(unit, entry, cursor); site.is_tail_call)
        calls.push_back(with_target(unit, site));
    } else {
      table.skip(entry, cursor);
    }
    if (entry.has_children) open.push_back(open.back() && entry.tag != DW_TAG_subprogram);
  }
  return calls;
}

}  // namespace perfsym::core::dwarf
