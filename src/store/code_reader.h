#pragma once

#include <functional>
#include <optional>

#include "base/text.h"
#include "store/code_tables.h"

namespace perfsym::core {

/// An instruction, with the functions and lines that it belongs to.
struct ListedInstruction {
  struct Line {
    std::string_view name;
    std::string_view stored_name;
    std::string_view file;
    std::uint32_t number = 0;
  };

  /// With the name of its target, and safe for a terminal.
  [[nodiscard]] std::string text_with_target() const {
    return target_name.empty() ? text : text + " <" + printable(target_name) + ">";
  }

  std::string_view binary;
  std::uint64_t address = 0;
  std::string bytes;                    ///< In hexadecimal.
  std::optional<std::uint64_t> opcode;  ///< The same as one number, on Arm.
  std::string text;
  std::optional<std::uint64_t> target;  ///< Of a direct branch or call.
  std::string target_name;
  std::vector<Line> lines;            ///< From the innermost; only if asked for.
  std::optional<std::string> source;  ///< The text of the first of those, for whoever wants to add it.
};

/// Reads from a profile's files what is too much to copy. Safe on any thread.
class CodeReader {
 public:
  /// Safe for a terminal; none if it cannot be read. It keeps each file that it has read.
  using SourceText = std::function<std::optional<std::string>(std::string_view file, std::uint32_t line)>;
  struct Listing {
    std::string_view name;  ///< Of the symbol.
    std::vector<ListedInstruction> instructions;
  };

  virtual ~CodeReader() = default;
  /// Empty without the file. Throws Error.
  virtual Listing list(const CodeTables::Definition& host, bool has_lines) = 0;
  virtual SourceText open_sources(bool warns) = 0;
  /// Where the function starts that has this among its names in a symbol table.
  virtual std::optional<std::uint64_t> start_of(BinaryId binary, std::string_view alias) = 0;
};

}  // namespace perfsym::core
