#include "cli/analysis.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <filesystem>

#include "base/text.h"
#include "cli/terminal.h"
#include "output/wording.h"
#include "query/chain_verdicts.h"
#include "query/edited_profile.h"

namespace perfsym::core {
namespace {

SessionOptions for_a_command(const InputOptions& input, bool prints_as_it_goes) {
  SessionOptions options = input.session;
  const std::size_t count = input.recordings().size();
  if (!options.on_progress && (!prints_as_it_goes || isatty(STDOUT_FILENO) == 0)) {
    options.on_progress = [activity = "Reading " + (count == 1 ? options.input : counted(count, "recording"))](
                              double share) { show_progress(activity, share); };
  }
  options.uses_threads = true;
  options.search.on_download = [](const std::string& name, std::uint64_t done, std::uint64_t total) {
    show_progress(fmt::format("Downloading for {}", base_name(name)),
                  total == 0 ? 0 : static_cast<double>(done) / static_cast<double>(total));
  };
  return options;
}

bool is_pipe(const std::string& input) {
  std::error_code ignored;
  return std::filesystem::is_fifo(input == "-" ? "/dev/stdin" : input, ignored);
}

void tell_of_others(const Profile& profile, std::span<const Event* const> shown) {
  std::array<std::vector<std::string_view>, 2> names;
  for (const Event* event : profile.events())
    names[std::ranges::find(shown, event) == shown.end() ? 1 : 0].push_back(event->name);
  if (!names[1].empty())
    tell(fmt::format("{}: showing {}; --event NAME chooses another: {}", profile.name(), fmt::join(names[0], ", "),
                     fmt::join(names[1], ", ")));
}

}  // namespace

Analysis::Analysis(const InputOptions& options, bool prints_as_it_goes)
    : is_strict_(options.is_strict),
      collection_(for_a_command(options, prints_as_it_goes), options.recordings(), options.edits) {
  if (session().recording().files().stream && session().metadata().is_pipe && is_pipe(options.session.input))
    outlast_first_interruption();
}

void Analysis::run(SampleSink& sink) {
  collection_.run(sink);
  clear_progress();
}

Profile Analysis::aggregate_unedited(Aggregator::Detail detail, const SortKeys& keys) {
  Profile profile = collection_.aggregate(detail, keys);
  const ChainVerdicts chains(profile, session().code());
  for (std::size_t node = 0; !chains.empty() && node < profile.nodes.size(); ++node) {
    const std::uint64_t samples = profile.nodes[node].self.samples;
    const ChainVerdict verdict = samples == 0 ? ChainVerdict() : chains.of(node);
    if (verdict.is_cut || verdict.skips_after != nullptr) (verdict.is_cut ? cut_chains_ : skipping_chains_) += samples;
  }
  clear_progress();
  return profile;
}

Profile Analysis::aggregate(Aggregator::Detail detail, const SortKeys& keys) {
  Profile profile = aggregate_unedited(detail, keys);
  session().code().diagnostics.warn_all(edit_stacks(profile, collection_.edits()));
  if (!collection_.edits().empty() && !profile.roots.empty() &&
      std::ranges::none_of(profile.nodes, [](const Profile::Node& node) { return node.self.samples > 0; }))
    session().code().diagnostics.warn(profile.name() + ": no stack passes the transforms");
  return profile;
}

std::vector<const Event*> Analysis::named_events(const Profile& profile) {
  const SampleFilter& filter = session().samples().filter();
  std::vector<const Event*> known = profile.events();
  std::ranges::copy(session().samples().events(), std::back_inserter(known));
  std::vector<const Event*> named;
  for (std::size_t rank = 0; rank < std::max<std::size_t>(filter.events.size(), 1); ++rank) {
    const auto found = std::ranges::find(known, rank, [&](const Event* event) { return filter.rank_of(*event); });
    if (found != known.end()) named.push_back(*found);
  }
  return named;
}

std::vector<const Event*> Analysis::choose_events(const Profile& profile) {
  std::vector<const Event*> named = named_events(profile);
  tell_of_others(profile, named);
  return named;
}

const Event& Analysis::choose_event(const Profile& profile) {
  const Event* first = named_events(profile).front();
  tell_of_others(profile, {&first, 1});
  return *first;
}

std::string Analysis::doctor_hint() {
  const Tally& tally = collection_.tally();
  const std::uint64_t samples = tally.samples();
  const std::uint64_t unnamed = tally.unnamed(session().symbolizer());
  std::vector<std::string> troubles;
  if (unnamed > samples / 10) troubles.push_back(percentage(unnamed, samples) + " of samples are in unknown functions");
  const std::uint64_t cut = tally.cut_stacks() + cut_chains_;
  if (cut > samples / 10) troubles.push_back(percentage(cut, samples) + " of stacks are cut");
  if (skipping_chains_ > samples / 10)
    troubles.push_back(percentage(skipping_chains_, samples) + " of stacks skip a caller");
  return troubles.empty() ? "" : fmt::format("{}; `perfsym doctor` says why", fmt::join(troubles, " and "));
}

std::vector<std::string> Analysis::shareable_warnings(const Profile& profile) {
  std::vector<std::string> lines = collection_.damage();
  const std::set<std::string> damage(lines.begin(), lines.end());
  const std::set<std::string_view> binaries = profile.binaries();
  for (std::string& line : collection_.warnings()) {
    const auto is_named = [&](std::string_view binary) { return line.find(binary) != std::string::npos; };
    if (!damage.contains(line) && (!collection_.edits().removes_frames() || std::ranges::any_of(binaries, is_named)))
      lines.push_back(std::move(line));
  }
  return lines;
}

void Analysis::note_damage(OutputFile& output) const {
  if (isatty(output.file().descriptor()) != 0) return;
  std::string_view gap = "\n";
  for (const std::string& line : collection_.damage())
    output.write(fmt::format("{}Warning: {}\n", std::exchange(gap, ""), printable(line)));
}

void Analysis::finish(OutputFile& output, bool points_to_doctor) {
  session().code().finder.check_unchanged();
  output.commit();
  const std::string hint = points_to_doctor ? doctor_hint() : "";
  print_warnings(collection_.warnings());
  if (!hint.empty()) tell(hint);
  collection_.check_corruption(is_strict_);
}

void print_warnings(const std::vector<std::string>& warnings) {
  const std::size_t shown =
      std::min<std::size_t>(warnings.size(), environment("PERFSYM_ALL_WARNINGS").empty() ? 20 : SIZE_MAX);
  for (const std::string& warning : std::span(warnings).first(shown)) tell("warning: " + warning);
  if (shown < warnings.size())
    tell(fmt::format("and {}; PERFSYM_ALL_WARNINGS=1 shows them", counted(warnings.size() - shown, "more warning")));
}

}  // namespace perfsym::core
