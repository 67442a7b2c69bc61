#include "output/text/answer_text.h"

namespace perfsym::core {

std::string doctor_text(const Answer& answer) {
  constexpr std::size_t kMostShown = 20;
  const Table::Row summary = answer.table("summary").rows().front();
  const auto share = [&](std::string_view part, std::string_view all) {
    return fmt::format("{} ({} of {})", percentage(summary.number(part), summary.number(all)), summary.number(part),
                       summary.number(all));
  };
  std::string text =
      fmt::format("Samples:         {}\nFrames named:    {}\nStacks complete: {}\n", summary.number("samples"),
                  share("named_frames", "frames"),
                  summary.number("stacks") == 0 ? "none were recorded; use perf record -g or --call-graph dwarf"
                                                : share("complete_stacks", "stacks"));
  const std::vector<Table::Row> causes = answer.table("causes").rows();
  const auto matters = [&](const Table::Row& row) {
    const std::uint64_t touched = row.number("harmed_samples") + row.number("uncertain") +
                                  row.number("unnamed_callers") + row.number("without_lines");
    return row.index == 0 || touched == 0 || 1000 * touched >= summary.number("samples");
  };
  std::size_t shown = 0;
  for (const Table::Row& row : causes) {
    if (shown == kMostShown || !matters(row)) continue;
    ++shown;
    text += fmt::format("\n{}. {}{}{} [{}]\n   Cost: {}\n   Cure: {}\n", row.number("rank"), printable(row.text("dso")),
                        row.has("dso") ? ": " : "", printable(row.text("problem")), row.text("cause"), row.text("cost"),
                        row.text("cure"));
  }
  if (causes.size() > shown)
    text += fmt::format("\n--format jsonl also lists {}.\n", counted(causes.size() - shown, "smaller cause"));
  if (causes.empty() && summary.number("samples") > 0)
    text += answer.warnings.empty() ? "\nNothing is wrong.\n"
                                    : "\nThe frames that were read are sound, but see the warnings.\n";
  return text;
}

}  // namespace perfsym::core
