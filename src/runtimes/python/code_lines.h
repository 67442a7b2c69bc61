#pragma once

#include <optional>
#include <vector>

#include "base/bytes.h"

namespace perfsym::core {

/// The lines of a code object's instructions.
class CodeLines {
 public:
  /// `table` is in the format of that version of Python 3. Throws CorruptInput.
  CodeLines(unsigned minor, Bytes table, std::uint32_t first_line);

  /// For an index in units of two bytes. 0 if it has none; none if it lies past the code.
  [[nodiscard]] std::optional<std::uint32_t> at(std::uint64_t instruction) const;

 private:
  void add(std::uint64_t length, std::uint32_t line) {
    runs_.emplace_back((runs_.empty() ? 0 : runs_.back().first) + length, line);
  }

  std::vector<std::pair<std::uint64_t, std::uint32_t>> runs_;  ///< The end of each, and its line.
};

}  // namespace perfsym::core
