#include "symbols/debug_info.h"

#include <fmt/format.h>

#include "base/error.h"

namespace perfsym::core {
namespace {

std::uint64_t lowest_code_address(const ElfFile& file) {
  std::uint64_t lowest = UINT64_MAX;
  for (const Section& section : file.sections()) {
    if (section.is_code()) lowest = std::min(lowest, section.address.value);
  }
  return lowest == UINT64_MAX ? 1 : lowest;
}

}  // namespace

DebugInfo::DebugInfo(const Image& image, const ElfFile& file, FileFinder& finder)
    : file_(file),
      diagnostics_(finder.diagnostics()),
      companions_(image, file, finder),
      units_(dwarf_sections(file), nullptr, [this] { return companions_.supplement(); }),
      lowest_code_(lowest_code_address(file)),
      states_(units_.units().size()) {
  if (!units_.damage().empty()) warn(units_.damage());
  index_units();
}

void DebugInfo::warn(std::string_view cause) const {
  diagnostics_.warn(
      fmt::format("{}: some lines and inlined functions are missing, as its debug information is damaged: {}",
                  file_.path(), cause));
}

void DebugInfo::read_listed_ranges(UnitRanges& ranges, std::vector<bool>& is_listed) const {
  for (ByteCursor section(file_.content(".debug_aranges"), file_.order()); !section.empty();) {
    std::uint8_t offset_size = 4;
    ByteCursor table = dwarf::split_table(section, offset_size);
    table.skip(2);  // version
    const auto unit = static_cast<std::uint32_t>(units_.index_of_unit_holding(table.sized(offset_size)));
    const unsigned address_size = table.u8();
    if (unit == is_listed.size() || (address_size != 4 && address_size != 8))
      throw CorruptInput("a table of address ranges is damaged");
    table.skip(table.left() % (std::size_t{2} * address_size));
    while (!table.empty()) {
      const std::uint64_t start = table.sized(address_size);
      const std::uint64_t size = table.sized(address_size);
      if (start >= lowest_code_ && size > 0) ranges.push_back({start, saturating_add(start, size), unit});
    }
    is_listed[unit] = true;
  }
}

void DebugInfo::index_units() {
  UnitRanges ranges;
  std::vector<bool> is_listed(states_.size());
  try {
    read_listed_ranges(ranges, is_listed);
  } catch (const CorruptInput&) {
    ranges.clear();
    is_listed.assign(states_.size(), false);
  }
  // clang lists nothing, and one program can have units of several compilers.
  for (std::uint32_t index = 0; index < states_.size(); ++index) {
    const dwarf::Unit& unit = *units_.units()[index];
    if (is_listed[index] || !unit.may_have_code()) continue;
    std::vector<dwarf::AddressRange> own;
    try {
      unit.add_ranges(unit.root().entry, own);
    } catch (const CorruptInput& error) {
      warn(error.what());
    }
    // perf inject makes files of one unit that has lines, but does not say for which addresses.
    if (own.empty() && states_.size() == 1) own.push_back({lowest_code_, UINT64_MAX});
    for (const dwarf::AddressRange& range : own) {
      if (range.start >= lowest_code_) ranges.push_back({range.start, range.end, index});
    }
  }
  // Each unit that had a copy of a merged function claims the one that was kept, which is the first unit's.
  unit_ranges_ =
      RangeIndex<std::uint32_t>(std::move(ranges), [](const auto& a, const auto& b) { return a.value < b.value; });
}

/// Linux maps a cached section in blocks of up to 2 MiB, so scattered reads would soon have all of it in this process.
void DebugInfo::count_steps(std::uint32_t steps) const {
  constexpr std::uint32_t kStepsBetweenEvictions = 96;
  if (steps_.fetch_add(steps, std::memory_order_relaxed) % kStepsBetweenEvictions + steps >= kStepsBetweenEvictions)
    file_.evict_supplied();
}

DebugInfo::Functions DebugInfo::read_functions(const dwarf::Unit& unit) const {
  constexpr std::uint32_t kStepsOfWholeUnit = 32;
  count_steps(kStepsOfWholeUnit);
  Functions functions;
  try {
    const dwarf::Unit* full = nullptr;
    if (const auto& id = unit.root().split_id; id && unit.root().split_name) {
      functions.split_units = companions_.split_units(unit);
      if (functions.split_units) full = find_split_unit(*functions.split_units, *id);
    }
    functions.index.emplace(full != nullptr ? *full : unit, lowest_code_);
  } catch (const CorruptInput& error) {
    warn(error.what());
  }
  return functions;
}

Bytes DebugInfo::line_section() const {
  return line_section_.get([this] {
    try {
      return file_.content(".debug_line");
    } catch (const CorruptInput& error) {
      warn(error.what());
      return Bytes();
    }
  });
}

std::optional<dwarf::LineTable> DebugInfo::read_lines(const dwarf::Unit& unit) const {
  try {
    return dwarf::LineTable(unit, line_section(), lowest_code_);
  } catch (const CorruptInput& error) {
    warn(error.what());
    return std::nullopt;
  }
}

std::vector<DebugInfo::Frame> DebugInfo::frames_at(ElfAddress address, bool with_lines) const {
  const std::uint32_t* index = unit_ranges_.find(address.value);
  if (index == nullptr) return {};
  const dwarf::Unit& unit = *units_.units()[*index];
  const UnitState& state = states_[*index];
  count_steps(1);
  std::vector<Frame> frames;
  try {
    const Functions& functions = state.functions.get([&] { return read_functions(unit); });
    std::vector<dwarf::Scope> scopes =
        functions.index ? functions.index->scopes_at(address.value) : std::vector<dwarf::Scope>();
    std::ranges::reverse(scopes);
    if (scopes.empty()) scopes.emplace_back();  // assembly has lines, but no functions
    frames.reserve(scopes.size());
    for (const dwarf::Scope& scope : scopes) {
      const std::uint64_t declaration = std::uint64_t{*index} << 32U | (scope.declaration.offset & UINT32_MAX);
      frames.push_back({.name = scope.name, .declaration_line = scope.declaration_line, .declaration = declaration});
    }
    if (!with_lines) return frames;
    const auto& lines = state.lines.get([&] { return read_lines(unit); });
    if (!lines) return frames;
    const auto place = [&](Frame& frame, const dwarf::LineTable::Row& row) {
      frame = {frame.name,        lines->path(row.file), row.line,         row.column, frame.declaration_line,
               row.discriminator, lines->md5(row.file),  frame.declaration};
    };
    // LLVM's JIT expects perf inject to put the code 0x40 lower than it now does.
    constexpr std::uint64_t kBias = 0x40;
    const bool is_biased = states_.size() == 1 && !unit.root().entry.low_pc && !lines->find(lowest_code_ + kBias - 1) &&
                           lines->find(lowest_code_ + kBias);
    if (const auto row = lines->find(address.value + (is_biased ? kBias : 0))) place(frames.front(), *row);
    for (std::size_t inner = 0; inner + 1 < scopes.size(); ++inner) {
      place(frames[inner + 1],
            {.file = scopes[inner].call_file, .line = scopes[inner].call_line, .column = scopes[inner].call_column});
    }
  } catch (const CorruptInput& error) {
    warn(error.what());
  }
  return frames;
}

std::optional<dwarf::Scope> DebugInfo::scope_at(ElfAddress address, std::size_t depth) const {
  const std::uint32_t* index = unit_ranges_.find(address.value);
  const Functions* functions = index == nullptr ? nullptr : states_[*index].functions.peek();
  if (functions == nullptr || !functions->index) return std::nullopt;
  const std::vector<dwarf::Scope> scopes = functions->index->scopes_at(address.value);
  return depth < scopes.size() ? std::optional(scopes[scopes.size() - 1 - depth]) : std::nullopt;
}

std::string DebugInfo::declaration_file(ElfAddress address, std::size_t depth) const try {
  const auto scope = scope_at(address, depth);
  if (!scope || !scope->declaration_file) return "";
  const std::uint32_t index = *unit_ranges_.find(address.value);
  const auto read = [&] { return std::make_unique<dwarf::LineTable>(*units_.units()[index], line_section()); };
  return states_[index].file_names.get(read)->path(*scope->declaration_file);
} catch (const CorruptInput& error) {
  warn(error.what());
  return "";
}

std::string_view DebugInfo::enclosing_function(ElfAddress address, std::size_t depth) const try {
  const auto scope = scope_at(address, depth);
  if (!scope) return {};
  const auto [unit, offset] = scope->declaration;
  const std::lock_guard lock(enclosing_mutex_);
  const auto [known, is_new] = enclosing_.try_emplace(unit);
  if (is_new) known->second = dwarf::read_enclosing_functions(*unit);
  const auto outer = known->second.find(offset);
  return outer == known->second.end() ? std::string_view() : dwarf::read_scope(*unit, outer->second).name;
} catch (const CorruptInput& error) {
  warn(error.what());
  return {};
}

std::optional<std::vector<dwarf::TailCall>> DebugInfo::tail_calls_at(ElfAddress address) const try {
  const std::uint32_t* index = unit_ranges_.find(address.value);
  if (index == nullptr) return std::nullopt;
  const Functions& functions = states_[*index].functions.get([&] { return read_functions(*units_.units()[*index]); });
  return functions.index ? functions.index->tail_calls_at(address.value) : std::nullopt;
} catch (const CorruptInput& error) {
  warn(error.what());
  return std::nullopt;
}

}  // namespace perfsym::core
