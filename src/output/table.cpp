#include "output/table.h"

#include <algorithm>
#include <numeric>

#include "output/wording.h"

namespace perfsym::core {

std::string Table::text(std::size_t width) const {
  constexpr std::size_t kGap = 2;
  constexpr std::size_t kNarrowest = 8;
  std::vector<std::string> headings;
  std::vector<std::size_t> widths;
  for (std::size_t index = 0; index < columns.size(); ++index) {
    widths.push_back(headings.emplace_back(columns[index].heading).size());
    for (const auto& row : rows) widths[index] = std::max(widths[index], display_width(row[index]));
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

  std::string text;
  const auto add_row = [&](const std::vector<std::string>& row) {
    for (std::size_t index = 0; index < row.size(); ++index) {
      const std::string cell = shortened(row[index], widths[index]);
      const std::size_t padding = widths[index] - display_width(cell);
      text.append((index > 0 ? kGap : 0) + (columns[index].is_number ? padding : 0), ' ').append(cell);
      if (!columns[index].is_number && index + 1 < row.size()) text.append(padding, ' ');
    }
    text += '\n';
  };
  add_row(headings);
  for (const auto& row : rows) add_row(row);
  return text;
}

}  // namespace perfsym::core
