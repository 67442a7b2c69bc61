#include "symbols/dwarf/function_index.h"

#include <dwarf.h>

#include <set>

#include "base/limits.h"

namespace perfsym::core::dwarf {
namespace {

HashMap<std::uint64_t, std::uint64_t> read_enclosing_functions(const Unit& unit) {
  const AbbreviationTable& table = unit.abbreviations();
  HashMap<std::uint64_t, std::uint64_t> enclosing;
  std::vector<std::uint64_t> open{0};  // for each level, the innermost function around it
  for (ByteCursor cursor = unit.cursor_at(unit.first_entry()); !cursor.empty() && !open.empty();) {
    const std::uint64_t offset = unit.offset_of(cursor);
    const std::uint64_t code = cursor.uleb();
    if (code == 0) {
      open.pop_back();
      continue;
    }
    const Abbreviation& abbreviation = table.find(code);
    const bool is_function = abbreviation.tag == DW_TAG_subprogram;
    if (is_function && open.back() != 0) enclosing[offset] = open.back();
    if (abbreviation.has_children) open.push_back(is_function ? offset : open.back());
    table.skip(abbreviation, cursor);
  }
  return enclosing;
}

}  // namespace

std::string_view EnclosingFunctions::name_of(Unit::Target declaration) {
  const auto [known, is_new] = by_unit_.try_emplace(declaration.unit);
  if (is_new) known->second = read_enclosing_functions(*declaration.unit);
  const auto outer = known->second.find(declaration.offset);
  return outer == known->second.end() ? std::string_view() : read_scope(*declaration.unit, outer->second).name;
}

FunctionIndex::FunctionIndex(const Unit& unit, std::uint64_t lowest_code) : unit_(unit) {
  const AbbreviationTable& table = unit.abbreviations();
  std::vector<RangeIndex<std::uint64_t>::Range> functions;
  std::vector<AddressRange> ranges;
  // gcc nests some definitions in classes and in other functions, so no subtree can be skipped.
  for (ByteCursor cursor = unit.cursor_at(unit.first_entry()); !cursor.empty();) {
    const std::uint64_t offset = unit.offset_of(cursor);
    const std::uint64_t code = cursor.uleb();
    if (code == 0) continue;
    const Abbreviation& abbreviation = table.find(code);
    if (abbreviation.tag != DW_TAG_subprogram || !abbreviation.has_code) {
      table.skip(abbreviation, cursor);
      continue;
    }
    ranges.clear();
    unit.add_ranges(unit.read_entry(abbreviation, cursor), ranges);
    for (const AddressRange& range : ranges) {
      if (range.start >= lowest_code) functions.push_back({range.start, range.end, offset});
    }
  }
  functions_ = RangeIndex<std::uint64_t>(std::move(functions));
}

FunctionIndex::Calls FunctionIndex::read_calls(std::uint64_t function) const {
  const AbbreviationTable& table = unit_.abbreviations();
  Calls found;
  std::vector<std::pair<std::size_t, std::size_t>> open;  // a call and its depth
  std::size_t depth = 0;
  std::size_t nested_function_depth = SIZE_MAX;
  ByteCursor cursor = unit_.cursor_at(function);
  do {
    const std::uint64_t offset = unit_.offset_of(cursor);
    if (const std::uint64_t code = cursor.uleb(); code == 0) {
      --depth;
    } else {
      const Abbreviation& abbreviation = table.find(code);
      if (abbreviation.tag == DW_TAG_subprogram && depth > 0)
        nested_function_depth = std::min(nested_function_depth, depth);
      if (abbreviation.tag == DW_TAG_inlined_subroutine && abbreviation.has_code && depth < nested_function_depth) {
        const auto first_range = static_cast<std::uint32_t>(found.ranges.size());
        unit_.add_ranges(unit_.read_entry(abbreviation, cursor), found.ranges);
        open.emplace_back(found.calls.size(), depth);
        found.calls.push_back({offset, first_range, static_cast<std::uint32_t>(found.ranges.size()), UINT32_MAX});
      } else {
        table.skip(abbreviation, cursor);
      }
      if (abbreviation.has_children) ++depth;
    }
    if (depth <= nested_function_depth) nested_function_depth = SIZE_MAX;
    for (; !open.empty() && open.back().second >= depth; open.pop_back()) {
      found.calls[open.back().first].next_outside = static_cast<std::uint32_t>(found.calls.size());
    }
  } while (depth > 0 && !cursor.empty());
  return found;
}

Scope read_scope(const Unit& home, std::uint64_t offset) {
  constexpr unsigned kLongestChain = 16;
  const Unit* unit = &home;
  Entry entry = unit->entry_at(offset);
  Scope scope{.call_file = entry.call_file,
              .call_line = entry.call_line,
              .call_column = entry.call_column,
              .declaration{unit, offset}};
  for (unsigned hops = 0; hops < kLongestChain; ++hops) {
    if (scope.declaration_line == 0) scope.declaration_line = entry.declaration_line;
    if (!scope.declaration_file && unit == &home) scope.declaration_file = entry.declaration_file;
    if (const std::string_view linkage_name = unit->text(entry.linkage_name); !linkage_name.empty()) {
      scope.name = linkage_name;
      break;
    }
    if (scope.name.empty()) scope.name = unit->text(entry.name);
    const auto origin = unit->follow(entry.origin);
    if (!origin) break;
    scope.declaration = *origin;
    unit = origin->unit;
    entry = unit->entry_at(origin->offset);
  }
  return scope;
}

const FunctionIndex::Calls& FunctionIndex::calls_of(std::uint64_t function) const {
  std::unique_lock lock(*mutex_);
  std::unique_ptr<Lazy<Calls>>& slot = calls_[function];
  if (!slot) slot = std::make_unique<Lazy<Calls>>();
  const Lazy<Calls>& lazy = *slot;
  lock.unlock();
  return lazy.get([&] { return read_calls(function); });
}

void FunctionIndex::add_boundaries(std::vector<std::uint64_t>& addresses) const {
  std::set<std::uint64_t> seen;
  for (const auto& [start, end, function] : functions_.pieces()) {
    addresses.insert(addresses.end(), {start, end});
    if (!seen.insert(function).second) continue;
    for (const AddressRange& range : calls_of(function).ranges)
      addresses.insert(addresses.end(), {range.start, range.end});
  }
}

std::vector<Scope> FunctionIndex::scopes_at(std::uint64_t address) const {
  const std::vector<std::uint64_t> entries = entries_at(address);
  std::vector<Scope> scopes;
  scopes.reserve(entries.size());
  const std::lock_guard lock(*mutex_);
  for (const std::uint64_t entry : entries) {
    const auto known = scopes_.find(entry);
    scopes.push_back(known != scopes_.end() ? known->second : scopes_[entry] = read_scope(unit_, entry));
  }
  return scopes;
}

std::vector<std::uint64_t> FunctionIndex::entries_at(std::uint64_t address) const {
  const std::uint64_t* function = functions_.find(address);
  if (function == nullptr) return {};
  const Calls& inlined = calls_of(*function);
  constexpr std::size_t kUsualDepth = 16;
  std::vector<std::uint64_t> entries;
  entries.reserve(kUsualDepth);
  entries.push_back(*function);
  const auto holds_address = [&](const AddressRange& range) { return address >= range.start && address < range.end; };
  for (std::size_t index = 0, end = inlined.calls.size(); index < end && entries.size() <= limits::kInlineDepth;) {
    const Call& call = inlined.calls[index];
    if (std::any_of(inlined.ranges.begin() + call.first_range, inlined.ranges.begin() + call.end_range,
                    holds_address)) {
      entries.push_back(call.entry);
      end = std::min<std::size_t>(end, call.next_outside);
      ++index;
    } else {
      index = call.next_outside;
    }
  }
  return entries;
}

}  // namespace perfsym::core::dwarf
