#include "output/text/grid.h"

#include <boost/algorithm/string/replace.hpp>

#include <algorithm>
#include <numeric>

#include "base/short_names.h"

namespace perfsym::core {

std::string Grid::text(std::size_t width) const {
  constexpr std::size_t kGap = 2;
  constexpr std::size_t kNarrowest = 10;
  const auto indent_of = [&](std::size_t row, std::size_t column) {
    return column + 1 == columns.size() && row < indents.size() ? std::string_view(indents[row]) : "";
  };
  std::vector<std::size_t> widths;
  for (std::size_t index = 0; index < columns.size(); ++index) {
    widths.push_back(display_width(columns[index].heading));
    for (std::size_t row = 0; row < rows.size(); ++row)
      widths[index] = std::max(widths[index], display_width(rows[row][index]) + display_width(indent_of(row, index)));
  }
  for (std::size_t used = std::accumulate(widths.begin(), widths.end(), kGap * (widths.size() - 1));
       width > 0 && used > width; --used) {
    // The last column has the names that matter most, so it keeps three times the room of the others.
    const auto claim = [&](std::size_t index) {
      return columns[index].is_number || widths[index] <= kNarrowest
                 ? 0
                 : widths[index] * (index + 1 == widths.size() ? 1 : 3);
    };
    std::size_t widest = 0;
    for (std::size_t index = 1; index < widths.size(); ++index) widest = claim(index) > claim(widest) ? index : widest;
    if (claim(widest) == 0) break;
    --widths[widest];
  }

  std::vector<std::string> lines(rows.size() + 1);
  for (std::size_t index = 0; index < columns.size(); ++index) {
    std::vector<std::string> cells;
    std::vector<std::size_t> rooms;
    for (std::size_t row = 0; row < rows.size(); ++row) {
      cells.push_back(rows[row][index]);
      const std::size_t indent = display_width(indent_of(row, index));
      rooms.push_back(std::max(widths[index], indent + kNarrowest) - indent);
    }
    if (width > 0 && !columns[index].is_number) cells = distinctly_shortened(cells, rooms);
    for (std::size_t line = 0; line < lines.size(); ++line) {
      const std::string cell = line == 0 ? shortened(columns[index].heading, widths[index])
                                         : std::string(indent_of(line - 1, index)) + cells[line - 1];
      const std::size_t padding = widths[index] - std::min(widths[index], display_width(cell));
      lines[line].append((index > 0 ? kGap : 0) + (columns[index].is_number ? padding : 0), ' ').append(cell);
      if (!columns[index].is_number && index + 1 < columns.size()) lines[line].append(padding, ' ');
    }
  }
  std::string text;
  for (const std::string& line : lines) text.append(line).append("\n");
  return text;
}

std::string markdown_code(std::string_view text) {
  std::string fence = "`";
  while (text.find(fence) != std::string_view::npos) fence += '`';
  const std::string gap = fence.size() > 1 ? " " : "";
  return fence + gap + boost::replace_all_copy(std::string(text), "|", "\\|") + gap + fence;
}

std::string Grid::markdown() const {
  std::string text;
  for (const Column& column : columns)
    text +=
        "| " +
        (column.heading.find_first_of("|<`[*_") == std::string::npos ? column.heading : markdown_code(column.heading)) +
        " ";
  text += "|\n";
  for (const Column& column : columns) text += column.is_number ? "|--:" : "|---";
  text += "|\n";
  constexpr std::size_t kLongestName = 100;
  std::vector<std::string> names;
  names.reserve(rows.size());
  for (const auto& row : rows) names.push_back(row.back());
  names = distinctly_shortened(names, std::vector(names.size(), kLongestName));
  for (std::size_t line = 0; line < rows.size(); ++line) {
    std::vector<std::string> row = rows[line];
    row.back() = (indents.empty() ? "" : indents[line]) + names[line];
    for (std::size_t index = 0; index < row.size(); ++index)
      text += "| " + (columns[index].is_number || row[index].empty() ? row[index] : markdown_code(row[index])) + " ";
    text += "|\n";
  }
  return text;
}

}  // namespace perfsym::core
