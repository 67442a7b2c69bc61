#include <utility>

#include "output/text/answer_text.h"

namespace perfsym::core {
namespace {

/// Self and Total in 8 columns each, and blank where they are 0.
std::string shares_text(const Table::Row& row, const Table::Row& part) {
  const auto share = [&](const std::string& prefix) {
    return row.number(prefix + "samples") == 0 ? ""
                                               : percentage(row.number(prefix + "period"), part.number("total_period"));
  };
  return fmt::format("{:>8}{:>8}", share(""), share("total_"));
}

std::string lines_text(std::span<const Table::Row> lines, const Table::Row& part) {
  std::string text;
  const bool has_source = std::ranges::any_of(lines, [](const Table::Row& row) { return row.has("source"); });
  std::pair<std::string_view, std::uint64_t> last;
  for (const Table::Row& row : lines) {
    const auto [file, line] = std::pair(row.text("file"), row.number("line"));
    if (file != last.first) text += fmt::format("\n    Self   Total   Line  {}\n", printable(file));
    if (has_source && file == last.first && line != last.second + 1) text += fmt::format("{:>23}\n", "...");
    text +=
        fmt::format("{}{:7}{}{}\n", shares_text(row, part), line, row.has("source") ? "  " : "", row.text("source"));
    last = {file, line};
  }
  return text;
}

std::string instructions_text(std::span<const Table::Row> instructions, const Table::Row& part) {
  std::string text = instructions.empty() ? "" : "\n    Self   Total  Samples   Address\n";
  std::string last_heading;
  for (const Table::Row& row : instructions) {
    const std::string heading =
        source_heading(row.text("file"), row.number("line"), row.text("inlined_sym"), row.text("source"));
    if (std::exchange(last_heading, heading) != heading && !heading.empty())
      text += fmt::format("{:27}{}\n", "", heading);
    text += fmt::format("{}{:>9} {:9x}  {}{}\n", shares_text(row, part),
                        row.number("samples") == 0 ? "" : std::to_string(row.number("samples")), row.number("vaddr"),
                        row.text("text"), row.has("target_sym") ? " <" + printable(row.text("target_sym")) + ">" : "");
  }
  return text;
}

}  // namespace

std::string annotation_text(const Answer& answer) {
  std::string text;
  for (const Table::Row& part : answer.table("parts").rows()) {
    const std::string subject =
        !part.has("dso")
            ? answer.subject
            : fmt::format("{}{} ({})", part.number("inlined") != 0 ? answer.subject + ", inlined into " : "",
                          part.text("sym"), part.text("dso"));
    text += fmt::format("{}{}: {} in it, and {} with its callees, which are 100%\n", text.empty() ? "" : "\n",
                        printable(subject), counted(part.number("samples"), "sample"), part.number("total_samples"));
    text += lines_text(answer.table("lines").rows_of(part.index), part);
    if (part.has("dso")) text += instructions_text(answer.table("instructions").rows_of(part.index), part);
  }
  return text;
}

}  // namespace perfsym::core
