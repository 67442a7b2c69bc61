#include "diagnosis/advice.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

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

std::deque<Table> advice_tables(const Checkup& checkup, const Metadata& metadata, const FileFinder& finder) {
  std::deque<Table> tables;
  const std::span alone(&checkup, 1);
  const auto of_all = tables.emplace_back("summary").fill_from(alone);
  of_all("type", [](const Checkup&) { return "summary"; });
  for (const auto& [name, count] : {std::pair("samples", &Checkup::samples),
                                    {"frames", &Checkup::frames},
                                    {"named_frames", &Checkup::named_frames},
                                    {"stacks", &Checkup::stacks},
                                    {"complete_stacks", &Checkup::complete_stacks}})
    of_all(name, count);

  const Cures cures(checkup, metadata, finder);
  const auto column = tables.emplace_back("causes").fill_from(checkup.findings);
  column("type", [](const Finding&) { return "cause"; });
  column("rank", [&](const Finding& finding) { return &finding - checkup.findings.data() + 1; });
  column("cause", &Finding::cause);
  column("dso", &Finding::binary);
  for (const auto& [name, count] : {std::pair("harmed_samples", &Finding::harmed),
                                    {"unnamed_innermost", &Finding::unnamed_innermost},
                                    {"cut_stacks", &Finding::cut_stacks},
                                    {"skipped_callers", &Finding::skipped_callers},
                                    {"unnamed_callers", &Finding::unnamed_callers},
                                    {"without_lines", &Finding::without_lines},
                                    {"uncertain", &Finding::uncertain}})
    column(name, count);
  column("problem", [&](const Finding& finding) { return cures.advice_for(finding).problem; });
  column("cost", [&](const Finding& finding) { return cost_text(finding, checkup.samples); });
  column("cure", [&](const Finding& finding) { return cures.advice_for(finding).cure; });
  return tables;
}

}  // namespace perfsym::core
