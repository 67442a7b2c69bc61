#include "symbols/dwarf_reader.h"

#include <fmt/format.h>

#include "base/error.h"

namespace perfsym::core {

DwarfReader::DwarfReader(const Image& image, const ElfFile& file, FileFinder& finder)
    : file_(file),
      diagnostics_(finder.diagnostics()),
      companions_(image, file, finder),
      units_(file, [this] { return companions_.supplement(); }),
      states_(units_.list.units().size()) {
  for (const std::string& cause : units_.damage) warn(cause);
}

void DwarfReader::warn(std::string_view cause) const {
  diagnostics_.warn(
      fmt::format("{}: some lines and inlined functions are missing, as its debug information is damaged: {}",
                  file_.path(), cause));
}

DwarfReader::Functions DwarfReader::read_functions(const dwarf::Unit& unit) const {
  Functions functions;
  try {
    const dwarf::Unit* full = nullptr;
    if (const auto& id = unit.root().split_id; id && unit.root().split_name) {
      functions.split_units = companions_.split_units(unit);
      if (functions.split_units) full = find_split_unit(*functions.split_units, *id);
    }
    functions.index.emplace(full != nullptr ? *full : unit, units_.lowest_code);
  } catch (const CorruptInput& error) {
    warn(error.what());
  }
  return functions;
}

const DwarfReader::Functions& DwarfReader::functions_of(std::uint32_t unit) const {
  return states_[unit].functions.get([&] { return read_functions(*units_.list.units()[unit]); });
}

Bytes DwarfReader::line_section() const {
  return line_section_.get([this] {
    try {
      return file_.content(".debug_line");
    } catch (const CorruptInput& error) {
      warn(error.what());
      return Bytes();
    }
  });
}

std::optional<dwarf::LineTable> DwarfReader::read_lines(const dwarf::Unit& unit) const {
  try {
    return dwarf::LineTable(unit, line_section(), units_.lowest_code);
  } catch (const CorruptInput& error) {
    warn(error.what());
    return std::nullopt;
  }
}

std::vector<DebugInfo::Frame> DwarfReader::frames_at(ElfAddress address, bool with_lines) const {
  const std::uint32_t* index = units_.ranges.find(address.value);
  if (index == nullptr) return {};
  const dwarf::Unit& unit = *units_.list.units()[*index];
  const UnitState& state = states_[*index];

  std::vector<Frame> frames;
  try {
    const Functions& functions = functions_of(*index);
    std::vector<dwarf::Scope> scopes =
        functions.index ? functions.index->scopes_at(address.value) : std::vector<dwarf::Scope>();
    std::ranges::reverse(scopes);
    if (scopes.empty()) scopes.emplace_back();  // assembly has lines, but no functions
    frames.reserve(scopes.size());
    for (const dwarf::Scope& scope : scopes) {
      frames.push_back({.name = scope.name,
                        .declaration_line = scope.declaration_line,
                        .declaration = declaration_of(*index, scope.declaration.offset)});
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
    const bool is_biased = states_.size() == 1 && !unit.root().entry.low_pc &&
                           !lines->find(units_.lowest_code + kBias - 1) && lines->find(units_.lowest_code + kBias);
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

std::optional<dwarf::Scope> DwarfReader::scope_at(ElfAddress address, std::size_t depth) const {
  const std::uint32_t* index = units_.ranges.find(address.value);
  if (index == nullptr) return std::nullopt;
  const Functions& functions = functions_of(*index);
  if (!functions.index) return std::nullopt;
  const std::vector<dwarf::Scope> scopes = functions.index->scopes_at(address.value);
  return depth < scopes.size() ? std::optional(scopes[scopes.size() - 1 - depth]) : std::nullopt;
}

std::string DwarfReader::declaration_file(ElfAddress address, std::size_t depth) const try {
  const auto scope = scope_at(address, depth);
  if (!scope || !scope->declaration_file) return "";
  const std::uint32_t index = *units_.ranges.find(address.value);
  const auto read = [&] { return std::make_unique<dwarf::LineTable>(*units_.list.units()[index], line_section()); };
  return states_[index].file_names.get(read)->path(*scope->declaration_file);
} catch (const CorruptInput& error) {
  warn(error.what());
  return "";
}

std::string_view DwarfReader::enclosing_function(ElfAddress address, std::size_t depth) const try {
  const auto scope = scope_at(address, depth);
  if (!scope) return {};
  const std::lock_guard lock(enclosing_mutex_);
  return enclosing_.name_of(scope->declaration);
} catch (const CorruptInput& error) {
  warn(error.what());
  return {};
}

std::optional<std::vector<dwarf::TailCall>> DwarfReader::tail_calls_at(ElfAddress address) const try {
  const std::uint32_t* index = units_.ranges.find(address.value);
  if (index == nullptr) return std::nullopt;
  const Functions& functions = functions_of(*index);
  return functions.index ? functions.index->tail_calls_at(address.value) : std::nullopt;
} catch (const CorruptInput& error) {
  warn(error.what());
  return std::nullopt;
}

}  // namespace perfsym::core
