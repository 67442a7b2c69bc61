#include <fmt/format.h>

#include "cli/command.h"
#include "cli/commands/table_options.h"
#include "output/diff_report.h"
#include "output/pages/flame_graph.h"
#include "output/pages/profile_page.h"

namespace perfsym::core {
namespace {

/// For each recording, its event that counts what `first` does, or else one of that name. Throws Error.
std::vector<const Event*> comparable_events(const Profile& profile, const Event& first) {
  std::vector<const Event*> events(profile.recordings.size());
  const auto claim = [&](const Event* event) {
    return std::tuple(event == &first, event->kind() == first.kind(), ~event->index);
  };
  for (const Profile::Root& root : profile.roots) {
    const Event*& best = events[root.recording];
    if (root.event->bare_name() == first.bare_name() && (best == nullptr || claim(best) < claim(root.event)))
      best = root.event;
  }
  if (const auto lacking = std::ranges::find(events, nullptr); lacking != events.end()) {
    throw Error(fmt::format("{}: it has no samples of {}, and different events cannot be compared",
                            profile.recordings[static_cast<std::size_t>(lacking - events.begin())].name, first.name));
  }
  return events;
}

class DiffCommand : public Command {
 public:
  void declare(CommandLine& line) override {
    line.examples = {"perfsym diff perf.data.old perf.data", "perfsym diff before.data after.data -o diff.html",
                     "perfsym diff --before old-*.data --after new-*.data --fail-over 5% --format markdown"};
    line.option("BEFORE", "FILE", "The earlier recording (default: perf.data.old)", plain_[0]);
    line.option("AFTER", "FILE", "The later recording (default: perf.data)", plain_[1]);
    line.option("--before", "FILE", "Several runs of the earlier kind", listed_[0]).takes_many = true;
    line.option("--after", "FILE", "Several runs of the later kind", listed_[1]).takes_many = true;
    line.flag("--normalize", "Compare shares of each run, and not amounts", normalizes_);
    line.option("--fail-over", "PERCENT",
                "Exit with 3 if the total or a function surely grew by more of the total before",
                [this](const std::string& text) { most_percent_ = percent_from(text, 100'000); });
    table_.declare(line);
    table_.declare_formats(line, "text|jsonl|markdown", output_path_.path);
    declare_output(line, "Write to this file; .html and .svg give a differential flame graph");
    input_.declare_query(line, InputOptions::Inputs::none);
  }

  int run(const std::vector<std::string>& /*arguments*/) override {
    constexpr int kGateFailed = 3;
    settle_inputs();
    table_.complete(output_path_.is_standard_output());
    input_.session.symbols.lines = false;
    if (!table_.is_for_programs()) {
      input_.infer_by_default();
      input_.charge_waits_to_askers();
    }
    OutputFile& output = open_output(input_.recordings(), {".html .svg"});
    Analysis& analysis = analysis_.emplace(input_);
    Profile profile = analysis.aggregate(Aggregator::Detail::recordings);
    join_unknown_of_other_builds(profile, earlier_runs_);
    const Event& event = analysis.choose_event(profile);
    events_ = comparable_events(profile, event);
    const Columns runs{events_.size(), [this](const Profile::Root& root) {
                         return root.event == events_[root.recording] ? root.recording : events_.size();
                       }};
    const Ranking ranking = rank(profile, FrameGroups(profile, {}, true), {}, runs);

    DiffReport report{Comparison(ranking, earlier_runs_, {table_.style.weight, table_.goes_by_total, normalizes_}),
                      &event};
    report.summaries = {summary_of(ranking, 0, earlier_runs_), summary_of(ranking, earlier_runs_, events_.size())};
    report.warnings = recording_differences(profile, events_);
    for (const std::string& warning : report.warnings) analysis.session().code().diagnostics.warn(warning);
    std::ranges::copy(profile.damage(), std::back_inserter(report.warnings));
    if (most_percent_) report.failures = gate_failures(report, *most_percent_, table_.style.format);
    if (output_path_.ends_with(".html")) {
      output.write(page(profile, report, analysis));
    } else if (output_path_.ends_with(".svg")) {
      output.write(picture(profile, report));
    } else {
      output.write(diff_text(report, table_.style));
      if (table_.style.format == TableFormat::text) analysis.note_damage(output);
    }
    analysis.finish(output);
    for (const std::string& failure : report.failures) tell(failure);
    return report.failures.empty() ? 0 : kGateFailed;
  }

 private:
  void settle_inputs() {
    if (listed_[0].empty() != listed_[1].empty() || (!listed_[0].empty() && !plain_[0].empty()))
      throw UsageError("give two recordings, or both --before and --after");
    if (listed_[0].empty())
      listed_ = {{{plain_[0].empty() ? "perf.data.old" : plain_[0]}, {plain_[1].empty() ? "perf.data" : plain_[1]}}};
    for (const std::string& pattern : listed_[0]) input_.add_recordings(pattern);
    earlier_runs_ = static_cast<std::uint32_t>(input_.recordings().size());
    for (const std::string& pattern : listed_[1]) input_.add_recordings(pattern);
  }

  [[nodiscard]] Profile::RootTest in_runs(std::size_t first, std::size_t end) const {
    return [this, first, end](const Profile::Root& root) {
      return root.recording >= first && root.recording < end && root.event == events_[root.recording];
    };
  }

  [[nodiscard]] std::string summary_of(const Ranking& ranking, std::size_t first, std::size_t end) const {
    const auto mean = [&](const std::vector<Cost>& costs) {
      Cost sum;
      for (std::size_t run = first; run < end; ++run) sum += costs[run];
      return Cost{sum.samples / (end - first), sum.period / (end - first)};
    };
    return (end - first == 1 ? "" : fmt::format("{} runs, on average ", end - first)) +
           profile_summary(*events_[first], mean(ranking.wholes), mean(ranking.left_out), mean(ranking.stitched));
  }

  [[nodiscard]] std::string picture(const Profile& profile, const DiffReport& report) const {
    const Weight weight = table_.style.weight;
    const Difference& whole = report.comparison.whole;
    CallTree tree(CallTree::Style::compared);
    tree.add(profile, in_runs(0, earlier_runs_), weight, 0);
    tree.add(profile, in_runs(earlier_runs_, events_.size()), weight, 1);
    if (events_.size() > 2 || normalizes_) tree.scale_to({whole.before, whole.after});
    tree.sort();
    return flame_graph_svg({tree, title(profile, report), unit_of(*report.event, weight), profile.damage(), true});
  }

  /// Makes each side one recording.
  std::string page(Profile& profile, const DiffReport& report, Analysis& analysis) const {
    const ProfilePage page{title(profile, report),
                           {report.event},
                           table_.style.weight,
                           analysis.shareable_warnings(profile),
                           {1.0 / earlier_runs_, 1.0 / static_cast<double>(events_.size() - earlier_runs_)},
                           normalizes_};
    for (Profile::Root& root : profile.roots) {
      if (root.event == events_[root.recording]) root.event = report.event;
      root.recording = root.recording < earlier_runs_ ? 0 : 1;
    }
    profile.recordings = {{.name = "before", .damage = profile.damage()}, {"after"}};
    return profile_page(profile, page, analysis.session().code(), analysis.session().jobs()).html;
  }

  [[nodiscard]] std::string title(const Profile& profile, const DiffReport& report) const {
    const Difference& whole = report.comparison.whole;
    const auto side = [&](std::size_t first, std::size_t end, double mean) {
      return fmt::format("{} ({})", end - first == 1 ? profile.recordings[first].name : counted(end - first, "run"),
                         amount(static_cast<std::uint64_t>(mean), unit_of(*report.event, table_.style.weight)));
    };
    return fmt::format("{} to {}, {}{}", side(0, earlier_runs_, whole.before),
                       side(earlier_runs_, events_.size(), whole.after), report.event->name,
                       normalizes_ ? ", normalized" : "");
  }

  std::array<std::string, 2> plain_;
  std::array<std::vector<std::string>, 2> listed_;
  std::uint32_t earlier_runs_ = 0;
  std::vector<const Event*> events_;  ///< For each run.
  bool normalizes_ = false;
  std::optional<double> most_percent_;
  InputOptions input_;
  TableOptions table_;
};

}  // namespace

std::unique_ptr<Command> make_diff_command() { return std::make_unique<DiffCommand>(); }

}  // namespace perfsym::core
