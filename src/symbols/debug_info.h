#pragma once

#include "symbols/companion_files.h"
#include "symbols/dwarf/function_index.h"
#include "symbols/dwarf/line_table.h"

namespace perfsym::core {

/// The DWARF of one image, read as addresses fall into its parts. Safe on any thread.
class DebugInfo {
 public:
  struct Frame {
    std::string_view name;
    std::string file;
    std::uint32_t line = 0;
    std::uint32_t column = 0;
    std::uint32_t declaration_line = 0;
    std::uint32_t discriminator = 0;
    Bytes file_md5;
    std::uint64_t declaration = 0;  ///< Tells apart the entries that declare functions in one image; 0 for none.
  };

  static std::uint64_t unit_of(std::uint64_t declaration) { return declaration >> 32U; }

  /// Throws CorruptInput.
  DebugInfo(const Image& image, const ElfFile& file, FileFinder& finder);

  /// The innermost inlined function first and the real one last. Damage gives a warning and what could be read.
  [[nodiscard]] std::vector<Frame> frames_at(ElfAddress address, bool with_lines) const;

  /// The stored name of the function in whose source the one at `depth` of those frames is defined, or "".
  [[nodiscard]] std::string_view enclosing_function(ElfAddress address, std::size_t depth) const;

  /// The source file that declares it, or "" if only the line table could tell.
  [[nodiscard]] std::string declaration_file(ElfAddress address, std::size_t depth) const;

  /// Those of the function there; none if they are not all known.
  [[nodiscard]] std::optional<std::vector<dwarf::TailCall>> tail_calls_at(ElfAddress address) const;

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
  using UnitRanges = std::vector<RangeIndex<std::uint32_t>::Range>;

  void count_steps(std::uint32_t steps) const;
  void index_units();
  void read_listed_ranges(UnitRanges& ranges, std::vector<bool>& is_listed) const;
  [[nodiscard]] Functions read_functions(const dwarf::Unit& unit) const;
  [[nodiscard]] std::optional<dwarf::LineTable> read_lines(const dwarf::Unit& unit) const;
  [[nodiscard]] Bytes line_section() const;
  /// At `depth` of the frames there, if those have been asked for.
  [[nodiscard]] std::optional<dwarf::Scope> scope_at(ElfAddress address, std::size_t depth) const;
  void warn(std::string_view cause) const;

  const ElfFile& file_;
  Diagnostics& diagnostics_;
  CompanionFiles companions_;
  dwarf::UnitList units_;
  std::uint64_t lowest_code_;
  RangeIndex<std::uint32_t> unit_ranges_;
  std::vector<UnitState> states_;
  Lazy<Bytes> line_section_;
  mutable std::atomic<std::uint32_t> steps_ = 0;
  mutable std::mutex enclosing_mutex_;
  mutable HashMap<const dwarf::Unit*, HashMap<std::uint64_t, std::uint64_t>> enclosing_;
};

}  // namespace perfsym::core
