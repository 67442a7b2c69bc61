#include <map>

#include "base/short_names.h"
#include "output/text/answer_text.h"

namespace perfsym::core {
namespace {

std::string duration(const Table::Row& row, std::string_view column) {
  return amount(row.number(column), Unit::nanoseconds);
}

std::string delay_name(const Table::Row& row) { return printable(row.text(row.has("call") ? "call" : "function")); }

/// From the innermost, on up to three lines.
std::string path_text(const Table::Row& row, std::size_t width) {
  constexpr std::size_t kIndent = 6;
  constexpr std::size_t kMostLines = 3;
  std::vector<std::string> lines{""};
  for (std::string_view stack = row.text("stack"); !stack.empty();) {
    const std::string_view function = take_line(stack);
    const std::string step =
        (lines.front().empty() ? "" : "← ") + shortened(function, width == 0 ? SIZE_MAX : width / 2);
    if (width > 0 && !lines.back().empty() && kIndent + display_width(lines.back()) + display_width(step) + 3 > width) {
      if (lines.size() == kMostLines) {
        lines.back() += " …";
        break;
      }
      lines.emplace_back();
    }
    lines.back() += (lines.back().empty() ? "" : " ") + step;
  }
  std::string text;
  for (const std::string& line : lines) text += fmt::format("{:{}}{}\n", "", kIndent, line);
  return text;
}

std::string details_of(const Answer& answer, const Table::Row& delay, std::size_t width) {
  constexpr std::uint64_t kLongestBar = 40;
  constexpr std::size_t kMostWakers = 3;
  std::map<std::uint64_t, std::uint64_t> counts;
  std::uint64_t most = 0;
  for (const Table::Row& bucket : answer.table("histogram").rows_of(delay.index))
    most = std::max(most, counts[bucket.number("from")] = bucket.number("count"));
  if (counts.empty()) return "";
  std::string text = fmt::format("\n{}{}{}{}{}\n", shortened(delay_name(delay), width == 0 ? SIZE_MAX : width / 2),
                                 delay.has("state") ? ", " : "", delay.text("state"), delay.has("wait") ? ": " : "",
                                 delay.text("wait"));
  for (std::uint64_t from = counts.begin()->first; from <= counts.rbegin()->first;
       from = std::max<std::uint64_t>(2 * from, 1)) {
    const std::string bar((counts[from] * kLongestBar + most - 1) / most, '#');
    text += fmt::format("  from {:>9} {:>9}{}{}\n", amount(from, Unit::nanoseconds),
                        amount(counts[from], Unit::samples), bar.empty() ? "" : " ", bar);
  }
  const auto thread_of = [](const Table::Row& row) {
    return fmt::format("{} {}", printable(row.text("comm")), row.number("tid"));
  };
  for (const Table::Row& one : answer.table("slowest").rows_of(delay.index))
    text += fmt::format("  {} at {} in {}\n{}", duration(one, "duration"), seconds(one.number("time")), thread_of(one),
                        path_text(one, width));
  if (delay.has("call")) return text;
  const std::vector<Table::Row> wakers = answer.table("wakers").rows_of(delay.index);
  for (const Table::Row& waker : std::span(wakers).first(std::min(kMostWakers, wakers.size()))) {
    text += fmt::format("  {} ended by {}; running {} later (median), {} at most\n{}",
                        amount(waker.number("count"), Unit::samples),
                        waker.number("interrupt") != 0 ? "an interrupt" : thread_of(waker),
                        duration(waker, "delay_median"), duration(waker, "delay_longest"), path_text(waker, width));
  }
  return text;
}

/// They come first if they explain much of the waiting that is not idle.
std::string causes_text(const Answer& answer, const TextStyle& style) {
  constexpr std::size_t kMost = 4;
  std::uint64_t waited = 0;
  for (const Table::Row& row : answer.tables.front().rows())
    waited += row.number("idle") == 0 ? row.number("total") : 0;
  Grid grid{{{"Caused"}, {"While", false}, {"Function", false}}};
  const std::vector<Table::Row> causes = answer.table("causes").rows();
  for (const Table::Row& row : causes) {
    if (grid.rows.size() < kMost && row.number("caused") >= waited / 50)
      grid.rows.push_back({duration(row, "caused"), std::string(row.text("state")), delay_name(row)});
  }
  if (grid.rows.empty()) return "";
  const std::string first = style.is_markdown
                                ? ""
                                : fmt::format("  the first mostly in {}\n{}", printable(causes.front().text("comm")),
                                              path_text(causes.front(), style.width));
  return fmt::format("What threads did while others waited for them:\n{}{}\n",
                     style.is_markdown ? "\n" + grid.markdown() : grid.text(style.width), first);
}

}  // namespace

std::string delay_text(const Answer& answer, const TextStyle& style) {
  const bool are_waits = answer.tables.front().name == "waits";
  Grid grid{{{"Total"}, {"Count"}, {"Median"}, {"99%"}, {"Longest"}}};
  if (are_waits) grid.columns.insert(grid.columns.end(), {{"State", false}, {"Wait", false}});
  grid.columns.push_back({are_waits ? "Function" : "Call", false});
  std::string details;
  std::size_t idle = 0;
  for (const Table::Row& row : answer.tables.front().rows()) {
    auto& cells =
        grid.rows.emplace_back(std::vector{duration(row, "total"), amount(row.number("count"), Unit::samples),
                                           duration(row, "median"), duration(row, "p99"), duration(row, "longest")});
    if (are_waits) cells.insert(cells.end(), {std::string(row.text("state")), std::string(row.text("wait"))});
    cells.push_back(delay_name(row) +
                    (row.number("untimed") == 0 ? "" : fmt::format(" ({} without an entry)", row.number("untimed"))));
    if (row.number("unfinished") > 0)
      cells.back() += fmt::format(" ({} still open at the end)", row.number("unfinished"));
    if (row.number("idle") != 0) cells.back() += " (idle)";
    idle += row.number("idle");
    if (row.index < style.detailed && !style.is_markdown) details += details_of(answer, row, style.width);
  }
  const std::string_view note =
      idle == 0 ? "" : "\nIdle waits come last: their threads did next to nothing else, while others worked.\n";
  return (are_waits ? causes_text(answer, style) : "") + style.text_of(grid, answer).append(note) + details;
}

}  // namespace perfsym::core
