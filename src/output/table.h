#pragma once

#include <string>
#include <vector>

namespace perfsym::core {

/// Columns of text that is safe for a terminal.
struct Table {
  struct Column {
    std::string heading;
    bool is_number = true;  ///< The others are aligned left, and shortened if need be.
  };

  /// `width` is that of the terminal, or 0 for no limit.
  [[nodiscard]] std::string text(std::size_t width) const;

  std::vector<Column> columns;
  std::vector<std::vector<std::string>> rows;
};

}  // namespace perfsym::core
