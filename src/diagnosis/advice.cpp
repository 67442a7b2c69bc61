#include "diagnosis/advice.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "output/json_object.h"
#include "output/wording.h"

namespace perfsym::core {
namespace {

std::string cost_text(const Finding& finding, std::uint64_t samples) {
  if (finding.cause == Finding::kLostSamples)
    return fmt::format("{} lost beside the {} that were kept", counted(finding.harmed, "record"), samples);
  if (finding.cause == Finding::kLostTrace) return counted(finding.harmed, "gap") + " in the trace";
  std::vector<std::string> parts;
  const auto add = [&](std::uint64_t count, std::string_view what) {
    if (count > 0) parts.push_back(fmt::format("{} of samples {}", percentage(count, samples), what));
  };
  add(finding.unnamed_innermost, "have no name for their innermost frame");
  add(finding.cut_stacks, "have a cut stack");
  add(finding.skipped_callers, "lack a caller");
  add(finding.uncertain, "have a name that is not certain");
  add(finding.unnamed_callers, "have an unnamed caller");
  add(finding.without_lines, "have a frame without a line");
  return fmt::format("{}", fmt::join(parts, "; "));
}

}  // namespace

std::vector<JsonObject> page_findings(const Checkup& checkup, const Cures& cures) {
  std::vector<JsonObject> findings;
  for (const Finding& finding : checkup.findings) {
    const Advice advice = cures.advice_for(finding);
    JsonObject& json = findings.emplace_back();
    json.text("cause", finding.cause)
        .text("binary", printable(finding.binary))
        .text("problem", printable(advice.problem));
    json.text("cost", cost_text(finding, checkup.samples)).text("cure", advice.cure);
  }
  return findings;
}

std::string advice_text(const Checkup& checkup, const Cures& cures, bool has_warnings, bool is_json) {
  constexpr std::size_t kMostShown = 20;
  std::string text = fmt::format(
      "Samples:         {}\nFrames named:    {} ({} of {})\nStacks complete: {}\n", checkup.samples,
      percentage(checkup.named_frames, checkup.frames), checkup.named_frames, checkup.frames,
      checkup.stacks == 0 ? "none were recorded; use perf record -g or --call-graph dwarf"
                          : fmt::format("{} ({} of {})", percentage(checkup.complete_stacks, checkup.stacks),
                                        checkup.complete_stacks, checkup.stacks));
  JsonObject summary;
  summary.text("type", "summary")
      .number("samples", checkup.samples)
      .number("frames", checkup.frames)
      .number("named_frames", checkup.named_frames);
  std::string json = summary.number("stacks", checkup.stacks).number("complete_stacks", checkup.complete_stacks).line();
  std::size_t rank = 0;
  for (const Finding& finding : checkup.findings) {
    const Advice advice = cures.advice_for(finding);
    JsonObject object;
    object.text("type", "cause")
        .number("rank", ++rank)
        .text("cause", finding.cause)
        .text_or_null("dso", finding.binary)
        .number("harmed_samples", finding.harmed);
    object.number("unnamed_innermost", finding.unnamed_innermost)
        .number("cut_stacks", finding.cut_stacks)
        .number("skipped_callers", finding.skipped_callers)
        .number("unnamed_callers", finding.unnamed_callers)
        .number("without_lines", finding.without_lines)
        .number("uncertain", finding.uncertain);
    json += object.text("problem", advice.problem).text("cure", advice.cure).line();
    if (rank > kMostShown) continue;
    text += fmt::format("\n{}. {}{}{} [{}]\n   Cost: {}\n   Cure: {}\n", rank, printable(finding.binary),
                        finding.binary.empty() ? "" : ": ", printable(advice.problem), finding.cause,
                        cost_text(finding, checkup.samples), advice.cure);
  }
  if (rank > kMostShown)
    text += fmt::format("\n--format jsonl also lists {}.\n", counted(rank - kMostShown, "smaller cause"));
  if (rank == 0 && checkup.samples > 0)
    text += has_warnings ? "\nThe frames that were read are sound, but see the warnings.\n" : "\nNothing is wrong.\n";
  return is_json ? json : text;
}

}  // namespace perfsym::core
