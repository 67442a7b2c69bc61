#pragma once

#include <string>
#include <vector>

namespace perfsym::core {

/// Columns of text that is safe for a terminal.
struct Grid {
  struct Column {
    std::string heading;
    bool is_number = true;  ///< The others are aligned left, and shortened if need be.
  };

  /// `width` is that of the terminal, or 0 for no limit.
  [[nodiscard]] std::string text(std::size_t width) const;
  [[nodiscard]] std::string markdown() const;

  std::vector<Column> columns;
  std::vector<std::vector<std::string>> rows;
  std::vector<std::string> indents;  ///< If there are any, each row's stands before its last cell.
};

/// Markdown that shows `text`, which must be on one line, as it is, also in a table.
std::string markdown_code(std::string_view text);

}  // namespace perfsym::core
