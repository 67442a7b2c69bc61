#include "output/diff_report.h"

#include "output/json_object.h"
#include "output/table.h"
#include "query/short_names.h"

namespace perfsym::core {
namespace {

/// Amounts as people read them: in the event's unit, or as shares if the runs are normalized.
struct Amounts {
  explicit Amounts(const DiffReport& report)
      : unit(unit_of(*report.event, report.comparison.options.weight)),
        whole(report.comparison.options.normalizes ? report.comparison.whole.before : 0) {}

  [[nodiscard]] std::string of(double value) const {
    return whole > 0 ? fmt::format("{:.2f}%", 100 * value / whole)
                     : amount(static_cast<std::uint64_t>(std::round(value)), unit);
  }
  [[nodiscard]] std::string change(const Difference& difference) const {
    return difference.change() == 0 ? "0" : (difference.change() > 0 ? "+" : "-") + of(std::abs(difference.change()));
  }

  Unit unit;
  double whole;
};

std::string relative_change(const Difference& difference) {
  if (difference.before == 0 || difference.after == 0)
    return difference.change() == 0 ? "" : (difference.after == 0 ? "gone" : "new");
  return fmt::format("{:+.1f}%", 100 * difference.change() / difference.before);
}

void add_difference(JsonObject& json, const std::string& key, const Difference& difference) {
  const auto whole_number = [](double value) { return fmt::format("{:.0f}", std::round(value) + 0.0); };
  json.raw(key + "_before", whole_number(difference.before)).raw(key + "_after", whole_number(difference.after));
  json.raw(key + "_change", whole_number(difference.change()));
  json.raw(key + "_change_percent",
           difference.before == 0 ? "null" : fmt::format("{:.4f}", 100 * difference.change() / difference.before));
  json.raw(key + "_margin", whole_number(difference.margin)).flag(key + "_is_real", difference.is_real());
}

Table table_of(std::span<const Comparison::Row> rows, const Comparison& comparison, const Amounts& amounts) {
  const bool by_total = comparison.options.goes_by_total;
  const std::string part = by_total ? "Total" : "Self";
  Table table{{{part + " before"},
               {part + " after"},
               {"Change"},
               {"±"},
               {"Relative"},
               {by_total ? "Self change" : "Total change"},
               {"Function", false}}};
  for (const Comparison::Row& row : rows) {
    const Difference& shown = comparison.deciding(row);
    table.rows.push_back({amounts.of(shown.before), amounts.of(shown.after), amounts.change(shown),
                          amounts.of(shown.margin), relative_change(shown),
                          amounts.change(by_total ? row.self : row.total), printable(row.function.title)});
  }
  return table;
}

std::string verdict_on_whole(const Comparison& comparison, const Amounts& amounts) {
  if (comparison.options.normalizes) return "shares are compared";
  const Difference& whole = comparison.whole;
  return fmt::format("{} ({}) ± {}{}", amounts.change(whole), relative_change(whole), amounts.of(whole.margin),
                     whole.is_real() ? "" : ", within noise");
}

std::string_view meaning_of_margins(const Comparison& comparison) {
  return comparison.knows_spread
             ? "± is the 95% confidence interval, from the spread between runs, for all functions together."
             : "With one run a side, only sampling error is known, and ± is no more than that. Runs vary more.";
}

std::string diff_markdown(const DiffReport& report, std::span<const Comparison::Row> rows, std::size_t real) {
  constexpr std::size_t kLongestName = 100;
  const Amounts amounts(report);
  const auto table = [&](std::span<const Comparison::Row> part) {
    Table made = table_of(part, report.comparison, amounts);
    std::vector<std::string> names;
    for (const auto& row : made.rows) names.push_back(row.back());
    names = distinctly_shortened(names, std::vector(names.size(), kLongestName));
    for (std::size_t index = 0; index < names.size(); ++index) made.rows[index].back() = names[index];
    return made.markdown();
  };
  std::string text =
      fmt::format("### Profile: {}\n\n- Before: {}\n- After: {}\n", verdict_on_whole(report.comparison, amounts),
                  markdown_code(report.summaries[0]), markdown_code(report.summaries[1]));
  for (const std::string& failure : report.failures) text += fmt::format("- **Fails:** {}\n", failure);
  for (const std::string& warning : report.warnings)
    text += fmt::format("- Warning: {}\n", markdown_code(printable(warning)));
  text += "\n" + (real == 0 ? "No function has changed beyond noise.\n" : table(rows.first(real)));
  if (real < rows.size())
    text += fmt::format("\n<details><summary>Within noise</summary>\n\n{}\n</details>\n", table(rows.subspan(real)));
  return fmt::format("{}\n{}\n", text, meaning_of_margins(report.comparison));
}

}  // namespace

std::string diff_text(const DiffReport& report, const TableStyle& style) {
  const Comparison& comparison = report.comparison;
  const auto rows = std::span(comparison.rows).first(std::min(style.most_rows, comparison.rows.size()));
  std::string text;
  if (style.format == TableFormat::jsonl) {
    for (const Comparison::Row& row : rows) {
      JsonObject json;
      json.text("sym", row.function.name).text("function", row.function.title).text("event", report.event->name);
      add_difference(json, "self", row.self);
      add_difference(json, "total", row.total);
      text += json.line();
    }
    return text;
  }
  const auto real = static_cast<std::size_t>(
      std::ranges::count_if(rows, [&](const auto& row) { return comparison.deciding(row).is_real(); }));
  if (style.format == TableFormat::markdown) return diff_markdown(report, rows, real);
  const Amounts amounts(report);
  text = fmt::format("Before: {}\nAfter:  {}\nChange: {}\n{}\n\n", report.summaries[0], report.summaries[1],
                     verdict_on_whole(comparison, amounts), meaning_of_margins(comparison));
  const std::string table = table_of(rows, comparison, amounts).text(style.width);
  std::string_view lines = table;
  for (std::size_t line = 0; !lines.empty(); ++line) {
    if (line == real + 1) text += real == 0 ? "All within noise:\n" : "Within noise:\n";
    text.append(take_line(lines)).append("\n");
  }
  return text + style.ending(comparison.rows.size());
}

std::vector<std::string> gate_failures(const DiffReport& report, double most_percent, TableFormat format) {
  const Comparison& comparison = report.comparison;
  std::vector<std::string> failures;
  const auto judge = [&](const std::string& name, const Difference& difference) {
    if (100 * difference.sure_growth() <= most_percent * comparison.whole.before) return;
    failures.push_back(fmt::format("{} grew by at least {:.1f}% of the total before, which is over {:g}%", name,
                                   100 * difference.sure_growth() / std::max(1.0, comparison.whole.before),
                                   most_percent));
  };
  for (const Comparison::Row& row : comparison.rows) {
    const std::string name = printable(row.function.title);
    judge(format == TableFormat::markdown ? markdown_code(name) : name, comparison.deciding(row));
  }
  judge("the total", comparison.whole);
  return failures;
}

}  // namespace perfsym::core
