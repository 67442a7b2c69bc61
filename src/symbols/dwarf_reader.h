#pragma once

#include "symbols/code_units.h"
#include "symbols/companion_files.h"
#include "symbols/debug_info.h"
#include "symbols/dwarf/function_index.h"
#include "symbols/dwarf/line_table.h"

namespace perfsym::core {

/// Reads the DWARF of one image as addresses fall into its parts.
class DwarfReader final : public DebugInfo {
 public:
  /// Throws CorruptInput.
  DwarfReader(const Image& image, const ElfFile& file, FileFinder& finder);

  [[nodiscard]] std::vector<Frame> frames_at(ElfAddress address, bool with_lines) const override;
  [[nodiscard]] std::string_view enclosing_function(ElfAddress address, std::size_t depth) const override;
  [[nodiscard]] std::string declaration_file(ElfAddress address, std::size_t depth) const override;
  [[nodiscard]] std::optional<std::vector<dwarf::TailCall>> tail_calls_at(ElfAddress address) const override;

 private:
  struct Functions {
    std::unique_ptr<dwarf::UnitList> split_units;
    std::optional<dwarf::FunctionIndex> index;
  };
  struct UnitState {
    Lazy<Functions> functions;
    Lazy<std::optional<dwarf::LineTable>> lines;
    Lazy<std::unique_ptr<dwarf::LineTable>> file_names;
  };

  [[nodiscard]] const Functions& functions_of(std::uint32_t unit) const;
  [[nodiscard]] Functions read_functions(const dwarf::Unit& unit) const;
  [[nodiscard]] std::optional<dwarf::LineTable> read_lines(const dwarf::Unit& unit) const;
  [[nodiscard]] Bytes line_section() const;
  /// At `depth` of the frames there.
  [[nodiscard]] std::optional<dwarf::Scope> scope_at(ElfAddress address, std::size_t depth) const;
  void warn(std::string_view cause) const;

  const ElfFile& file_;
  Diagnostics& diagnostics_;
  CompanionFiles companions_;
  CodeUnits units_;
  std::vector<UnitState> states_;
  Lazy<Bytes> line_section_;

  mutable std::mutex enclosing_mutex_;
  mutable dwarf::EnclosingFunctions enclosing_;
};

}  // namespace perfsym::core
