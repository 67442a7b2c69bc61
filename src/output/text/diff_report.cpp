#include <cmath>

#include "output/text/answer_text.h"

namespace perfsym::core {
namespace {

/// Amounts as people read them: in the event's unit, or as shares if the runs are normalized.
struct Amounts {
  Amounts(const Answer& answer, const Question& question)
      : unit(unit_of(answer.wholes.front().event, question.weight)),
        whole(question.normalizes ? answer.table("whole").rows().front().real("total_before") : 0) {}

  [[nodiscard]] std::string of(double value) const {
    return whole > 0 ? fmt::format("{:.2f}%", 100 * value / whole) : amount(static_cast<std::uint64_t>(value), unit);
  }
  [[nodiscard]] std::string change(const Table::Row& row, const std::string& part) const {
    const double value = row.real(part + "_change");
    return value == 0 ? "0" : (value > 0 ? "+" : "-") + of(std::abs(value));
  }

  Unit unit;
  double whole;
};

std::string relative_change(const Table::Row& row, const std::string& part) {
  const double before = row.real(part + "_before");
  const double after = row.real(part + "_after");
  if (before == 0 || after == 0) return before == after ? "" : (after == 0 ? "gone" : "new");
  return fmt::format("{:+.1f}%", row.real(part + "_change_percent"));
}

Grid grid_of(std::span<const Table::Row> rows, bool by_total, const Amounts& amounts) {
  const std::string heading = by_total ? "Total" : "Self";
  const std::string part = by_total ? "total" : "self";
  Grid grid{{{heading + " before"},
             {heading + " after"},
             {"Change"},
             {"±"},
             {"Relative"},
             {by_total ? "Self change" : "Total change"},
             {"Function", false}}};
  for (const Table::Row& row : rows) {
    grid.rows.push_back(
        {amounts.of(row.real(part + "_before")), amounts.of(row.real(part + "_after")), amounts.change(row, part),
         amounts.of(row.real(part + "_margin")), relative_change(row, part),
         amounts.change(row, by_total ? "self" : "total"),
         printable(row.text("function")) +
             (row.has("line") ? fmt::format(" {}:{}", printable(row.text("file")), row.number("line")) : "")});
  }
  return grid;
}

std::string verdict_on(const Table::Row& whole, const Amounts& amounts) {
  if (amounts.whole > 0) return "shares are compared";
  return fmt::format("{} ({}) ± {}{}", amounts.change(whole, "total"), relative_change(whole, "total"),
                     amounts.of(whole.real("total_margin")),
                     whole.number("total_is_real") != 0 ? "" : ", within noise");
}

/// "" without a gate.
std::string gate_verdict(const Answer& answer, const Question& question) {
  if (!question.most_growth) return "";
  const Table::Row row = answer.table("verdict").rows().front();
  if (row.text("verdict") == "undecidable") return fmt::format("No verdict: {}", printable(row.text("reason")));
  if (row.text("verdict") == "fails")
    return fmt::format("The gate fails: growth of over {:g}% is sure", *question.most_growth);
  return fmt::format(
      "The gate passes: nothing surely grew by over {:g}%. These runs would have shown {:.1f}% or more of the total",
      *question.most_growth, row.real("detectable_percent"));
}

}  // namespace

std::string diff_text(const Answer& answer, const Question& question, std::size_t runs, const TextStyle& style) {
  const Amounts amounts(answer, question);
  const std::vector<Table::Row> all = answer.tables.front().rows();
  const std::span rows(all);
  const auto real = static_cast<std::size_t>(std::ranges::count_if(rows, [&](const Table::Row& row) {
    return row.number(question.goes_by_total ? "total_is_real" : "self_is_real") != 0;
  }));
  const auto summary = [&](std::size_t side) {
    const std::size_t count = side == 0 ? question.earlier_runs : runs - question.earlier_runs;
    return (count == 1 ? "" : fmt::format("{} runs, on average ", count)) + summary_of(answer.wholes[side]);
  };
  const std::string verdict = verdict_on(answer.table("whole").rows().front(), amounts) +
                              (question.work == Question().work ? "" : ", for each unit of work");
  const std::string gate = gate_verdict(answer, question);
  const std::string_view margins =
      runs > 2 ? "± is the 95% confidence interval, from the spread between runs, for all functions together."
               : "With one run a side, ± is only the sampling error and a spread of 2%. Runs may vary more.";
  const auto grid = [&](std::span<const Table::Row> some) { return grid_of(some, question.goes_by_total, amounts); };
  if (style.is_markdown) {
    std::string text =
        fmt::format("### {}: {}\n\n- Before: {}\n- After: {}\n",
                    gate.empty() ? "Profile" : (gate.starts_with("No") ? markdown_code(gate) : gate) + "\n\nChange",
                    verdict, markdown_code(summary(0)), markdown_code(summary(1)));
    for (const std::string& failure : gate_failures(answer, question, true))
      text += fmt::format("- **Fails:** {}\n", failure);
    for (const std::string& warning : answer.warnings)
      text += fmt::format("- Warning: {}\n", markdown_code(printable(warning)));
    text += "\n" + (real == 0 ? "No function has changed beyond noise.\n" : grid(rows.first(real)).markdown());
    if (real < rows.size())
      text += fmt::format("\n<details><summary>Within noise</summary>\n\n{}\n</details>\n",
                          grid(rows.subspan(real)).markdown());
    return fmt::format("{}\n{}\n", text, margins);
  }
  std::string text = fmt::format("{}{}Before: {}\nAfter:  {}\nChange: {}\n{}\n\n", gate, gate.empty() ? "" : ".\n",
                                 summary(0), summary(1), verdict, margins);
  const std::string table = style.text_of(grid(rows), answer);
  std::string_view lines = table;
  for (std::size_t line = 0; !lines.empty(); ++line) {
    if (line == real + 1 && real < rows.size()) text += real == 0 ? "All within noise:\n" : "Within noise:\n";
    text.append(take_line(lines)).append("\n");
  }
  return text;
}

std::vector<std::string> gate_failures(const Answer& answer, const Question& question, bool is_markdown) {
  std::vector<std::string> lines;
  for (const Table::Row& row : answer.table("failures").rows()) {
    const std::string name = printable(row.text("function"));
    lines.push_back(fmt::format("{} grew by at least {:.1f}% of the total before, which is over {:g}%",
                                name.empty()  ? "the total"
                                : is_markdown ? markdown_code(name)
                                              : name,
                                row.real("growth_percent"), question.most_growth.value_or(0)));
  }
  return lines;
}

}  // namespace perfsym::core
