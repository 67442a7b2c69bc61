#include "cli/analysis.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <filesystem>

#include "base/parallel.h"
#include "base/text.h"
#include "cli/terminal.h"
#include "output/wording.h"
#include "query/chain_verdicts.h"

namespace perfsym::core {
namespace {

SessionOptions for_a_command(SessionOptions options, bool prints_as_it_goes) {
  if (!options.on_progress && (!prints_as_it_goes || isatty(STDOUT_FILENO) == 0)) {
    options.on_progress = [activity = "Reading " + options.input](double share) { show_progress(activity, share); };
  }
  options.symbols.inflating_jobs = options.jobs == 0 ? available_cpus() : options.jobs;
  options.search.on_download = [](const std::string& name, std::uint64_t done, std::uint64_t total) {
    show_progress(fmt::format("Downloading for {}", base_name(name)),
                  total == 0 ? 0 : static_cast<double>(done) / static_cast<double>(total));
  };
  return options;
}

}  // namespace

Analysis::Analysis(const InputOptions& options, bool prints_as_it_goes)
    : is_strict_(options.is_strict), session_(for_a_command(options.session, prints_as_it_goes)) {}

void Analysis::run(SampleSink& sink) {
  tally_ = run_pipeline(session_.workload(), sink);
  clear_progress();
  // An empty result must not take the place of an earlier output.
  if (tally_->samples() == 0 && !sink.needs().records) session_.check_corruption();
}

Profile Analysis::aggregate(Aggregator::Detail detail) {
  Aggregator aggregator(session_.code(), detail);
  run(aggregator);
  Profile profile = aggregator.finish();
  const ChainVerdicts chains(profile, session_.code());
  for (std::size_t node = 0; !chains.empty() && node < profile.nodes.size(); ++node) {
    const std::uint64_t samples = profile.nodes[node].self.samples;
    const ChainVerdict verdict = samples == 0 ? ChainVerdict() : chains.of(node);
    if (verdict.is_cut || verdict.skips_after != nullptr) (verdict.is_cut ? cut_chains_ : skipping_chains_) += samples;
  }
  clear_progress();
  return profile;
}

const Event& Analysis::choose_event(const Profile& profile) {
  const std::vector<const Event*> events = profile.events();
  if (events.empty()) {
    const std::vector<const Event*> all = session_.samples().events();
    return **std::ranges::find_if(all, [&](const Event* event) { return session_.samples().filter().allows(*event); });
  }
  std::vector<std::string_view> others;
  for (const Event* event : std::span(events).subspan(1)) others.push_back(event->name);
  if (!others.empty())
    tell(fmt::format("{}: showing {}; --event NAME chooses another: {}", session_.recording().name(),
                     events.front()->name, fmt::join(others, ", ")));
  return *events.front();
}

std::string Analysis::doctor_hint() {
  if (!tally_) return "";
  const std::uint64_t samples = tally_->samples();
  const std::uint64_t unnamed = tally_->unnamed(session_.symbolizer());
  std::vector<std::string> troubles;
  if (unnamed > samples / 10) troubles.push_back(percentage(unnamed, samples) + " of samples are in unknown functions");
  const std::uint64_t cut = tally_->cut_stacks() + cut_chains_;
  if (cut > samples / 10) troubles.push_back(percentage(cut, samples) + " of stacks are cut");
  if (skipping_chains_ > samples / 10)
    troubles.push_back(percentage(skipping_chains_, samples) + " of stacks skip a caller");
  return troubles.empty() ? "" : fmt::format("{}; `perfsym doctor` says why", fmt::join(troubles, " and "));
}

std::vector<std::string> Analysis::warnings() {
  std::vector<std::string> lines = session_.warnings();
  if (tally_ && tally_->samples() == 0 && session_.recording().damage().truncation.empty()) {
    const SampleFilter& filter = session_.samples().filter();
    lines.insert(lines.begin(), session_.recording().name() + (filter.looks_at_origin() || filter.looks_at_code()
                                                                   ? ": no sample passes the filters"
                                                                   : ": it has no samples"));
  }
  return lines;
}

void Analysis::finish(OutputFile& output, bool points_to_doctor) {
  session_.code().finder.check_unchanged();
  output.commit();
  const std::string hint = points_to_doctor ? doctor_hint() : "";
  print_warnings(warnings());
  if (!hint.empty()) tell(hint);
  session_.check_corruption(is_strict_);
}

void print_warnings(const std::vector<std::string>& warnings) {
  const std::size_t shown =
      std::min<std::size_t>(warnings.size(), environment("PERFSYM_ALL_WARNINGS").empty() ? 20 : SIZE_MAX);
  for (const std::string& warning : std::span(warnings).first(shown)) tell("warning: " + warning);
  if (shown < warnings.size())
    tell(fmt::format("and {}; PERFSYM_ALL_WARNINGS=1 shows them", counted(warnings.size() - shown, "more warning")));
}

void check_output_path(const std::string& output, const std::string& input) {
  std::error_code ignored;
  if (output != "-" && std::filesystem::equivalent(output, input == "-" ? "/dev/stdin" : input, ignored) &&
      std::filesystem::is_regular_file(output, ignored)) {
    throw Error(output + ": this is the input; choose another name for the output");
  }
}

}  // namespace perfsym::core
