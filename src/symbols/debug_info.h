#pragma once

#include "base/address.h"
#include "symbols/dwarf/tail_calls.h"

namespace perfsym::core {

/// What the debug information of one image says. Damage gives a warning and what could be read. Safe on any thread.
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

  static std::uint64_t declaration_of(std::uint64_t unit, std::uint64_t entry) {
    return unit << 32U | (entry & UINT32_MAX);
  }
  static std::uint64_t unit_of(std::uint64_t declaration) { return declaration >> 32U; }

  virtual ~DebugInfo() = default;

  /// The innermost inlined function first and the real one last.
  [[nodiscard]] virtual std::vector<Frame> frames_at(ElfAddress address, bool with_lines) const = 0;
  /// The stored name of the function in whose source the one at `depth` of those frames is defined, or "".
  [[nodiscard]] virtual std::string_view enclosing_function(ElfAddress address, std::size_t depth) const = 0;
  /// The source file that declares it, or "" if only the line table could tell.
  [[nodiscard]] virtual std::string declaration_file(ElfAddress address, std::size_t depth) const = 0;
  /// Those of the function there; none if they are not all known.
  [[nodiscard]] virtual std::optional<std::vector<dwarf::TailCall>> tail_calls_at(ElfAddress address) const = 0;
};

}  // namespace perfsym::core
