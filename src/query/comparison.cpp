#include <fmt/format.h>

#include "base/error.h"
#include "query/estimator.h"
#include "query/other_builds.h"
#include "query/ranking.h"

namespace perfsym::core {
namespace {

struct Change {
  FrameGroup function;
  Difference self;
  Difference total;
};

/// For each recording, its event that counts what the chosen one does, or else one of that name. Throws Error.
std::vector<EventId> comparable_events(const Profile& profile) {
  const EventId first = profile.chosen_events.front();
  const Profile::Event& wanted = profile.events[first];
  std::vector<std::optional<EventId>> found(profile.recordings.size());
  const auto claim = [&](EventId event) {
    return std::tuple(event == first, profile.events[event].kind() == wanted.kind(), ~index_of(event));
  };
  for (const Profile::Root& root : profile.roots) {
    std::optional<EventId>& best = found[root.recording];
    if (profile.events[root.event].bare_name == wanted.bare_name && (!best || claim(*best) < claim(root.event)))
      best = root.event;
  }
  std::vector<EventId> events;
  for (const std::optional<EventId>& event : found) {
    if (!event)
      throw Error(fmt::format("{}: it has no samples of {}, and different events cannot be compared",
                              profile.recordings[events.size()].name, wanted.name));
    events.push_back(*event);
  }
  return events;
}

/// How the recordings were made differently, in clauses for people.
std::vector<std::string> recording_differences(const Profile& profile, std::span<const Whole> runs) {
  const auto traits_of = [&](std::size_t run) {
    const Profile::Recording& recording = profile.recordings[run];
    // The profile's events stand for all recordings, so the recording's own has its settings.
    const auto own = std::ranges::find(recording.events, runs[run].event.kind(), &Profile::Event::kind);
    const Profile::Event& event = own == recording.events.end() ? runs[run].event : *own;
    return std::array{event.rate != 0 ? fmt::format("{} Hz", event.rate) : fmt::format("a period of {}", event.period),
                      std::string(event.call_graphs), "the processor " + recording.processor,
                      "the host " + recording.host, "Linux " + recording.kernel};
  };
  const auto usual = traits_of(0);
  std::vector<std::string> differences(usual.size() + 1);
  for (std::size_t run = runs.size(); run-- > 1;) {
    const auto differ = [&](std::string_view first, std::string_view other, std::string_view meaning) {
      return fmt::format("{} has {} and {} has {}, {}", profile.recordings[0].name, first, profile.recordings[run].name,
                         other, meaning);
    };
    const auto traits = traits_of(run);
    for (std::size_t trait = 0; trait < usual.size(); ++trait) {
      if (traits[trait] != usual[trait])
        differences[trait] = differ(usual[trait], traits[trait], "so they were recorded differently");
    }
    if (runs[run].event.kind() != runs[0].event.kind())
      differences.back() = differ(runs[0].event.name, runs[run].event.name,
                                  "which do not count the same code, so the totals cannot be compared");
  }
  std::erase(differences, "");
  return differences;
}

Whole mean_of(std::span<const Whole> runs) {
  Whole mean{runs.front().event};
  for (const auto part : {&Whole::all, &Whole::left_out, &Whole::stitched}) {
    for (const Whole& run : runs) mean.*part += run.*part;
    mean.*part = {(mean.*part).samples / runs.size(), (mean.*part).period / runs.size()};
  }
  return mean;
}

/// A wait is measured, so it must not count as a sample that chance has placed. Also gives each run's true samples.
std::pair<std::vector<Share>, std::vector<Cost>> rank_without_counting_waits(Profile& profile, const SortKeys& keys,
                                                                             const Columns& runs, Weight weight) {
  const Rows<NodeId, RootId> roots = profile.root_of_each_node();
  std::vector<std::pair<Cost*, std::uint64_t>> waits;
  std::vector<Cost> sampled(runs.wholes.size() + 1);
  for (std::uint32_t node = 0; node < profile.nodes.size(); ++node) {
    Cost& cost = profile.nodes[NodeId{node}].self;
    const RootId root = roots[NodeId{node}];
    if (weight == Weight::period && is_waiting(profile.roots[root].state)) {
      waits.emplace_back(&cost, std::exchange(cost.samples, 0));
    } else {
      sampled[runs.of_root[root]] += cost;
    }
  }
  std::vector<Share> shares = rank(profile, FrameGroups(profile, keys, true), keys, runs);
  for (const auto& [cost, samples] : waits) cost->samples = samples;
  return {std::move(shares), sampled};
}

/// Why these recordings allow no verdict, or "".
std::string why_undecidable(const Profile& profile, std::span<const Whole> runs, double most_growth) {
  for (std::size_t run = 0; run < runs.size(); ++run) {
    const Profile::Recording& recording = profile.recordings[run];
    if (recording.is_incomplete) return recording.name + " is truncated or damaged";
    const double lost = 100.0 * static_cast<double>(recording.lost_records) /
                        static_cast<double>(recording.lost_records + runs[run].all.samples + 1);
    if (lost > most_growth / 5) return fmt::format("{} has lost {:.1f}% of its samples", recording.name, lost);
  }
  return "";
}

void add_difference(Table& table, const std::vector<Change>& changes, const std::string& key,
                    Difference Change::* part) {
  const auto column = table.fill_from(changes);
  const auto add_rounded = [&](const std::string& name, double (*get)(const Difference&)) {
    column(key + name, [&](const Change& one) { return std::llround(get(one.*part)); });
  };
  add_rounded("_before", [](const Difference& one) { return one.before; });
  add_rounded("_after", [](const Difference& one) { return one.after; });
  add_rounded("_change", [](const Difference& one) { return one.change(); });
  column(key + "_change_percent", [&](const Change& one) {
    return only_if((one.*part).before != 0, 100 * (one.*part).change() / (one.*part).before);
  });
  add_rounded("_margin", [](const Difference& one) { return one.margin; });
  column(key + "_is_real", [&](const Change& one) { return (one.*part).is_real(); });
}

}  // namespace

Answer compare(Profile& profile, const Question& question) {
  const std::uint32_t earlier = question.earlier_runs;
  join_unknown_of_other_builds(profile, earlier);
  const std::vector<EventId> events = comparable_events(profile);
  const Columns runs(profile, events, true);
  const SortKeys keys = question.keys.value_or(SortKeys());
  const auto [shares, sampled] = rank_without_counting_waits(profile, keys, runs, question.weight);

  Answer answer{
      .wholes = {mean_of(std::span(runs.wholes).first(earlier)), mean_of(std::span(runs.wholes).subspan(earlier))},
      .warnings = recording_differences(profile, runs.wholes)};
  for (Profile::Root& root : profile.roots) {
    if (root.event == events[root.recording]) root.event = profile.chosen_events.front();
  }

  std::vector<Cost> costs;
  std::vector<Estimator::Run> described;
  for (const auto& [event, all, left_out, stitched] : runs.wholes) {
    const auto weight = [&](const Cost& cost) { return std::max(1.0, static_cast<double>(cost.by(question.weight))); };
    const Cost taken = sampled[costs.size()];
    const auto samples = static_cast<double>(taken.samples);
    described.push_back({question.normalizes ? weight(answer.wholes.front().all) / weight(all)
                                             : 1 / question.work.at(costs.size() < earlier ? 0 : 1),
                         samples, weight(taken) / std::max(1.0, samples), event.counts_time});
    costs.push_back({taken.samples, all.period - left_out.period});
  }
  Estimator estimator(described, earlier, question.weight);
  const Difference whole = estimator.of(costs, 1);
  // Each function gets a share of the risk by its weight, so that the many small ones do not hide a large one.
  const auto weight_of = [&](const Share& share, Cost Costs::* part) {
    double sum = 0;
    for (const Costs& column : share.columns) sum += static_cast<double>((column.*part).by(question.weight));
    return sum;
  };
  std::array<double, 2> sums{1, 1};
  for (const Share& share : shares)
    sums = {sums[0] + weight_of(share, &Costs::self), sums[1] + weight_of(share, &Costs::total)};
  const auto estimate = [&](const Share& share, Cost Costs::* part) {
    std::ranges::transform(share.columns, costs.begin(), part);
    return estimator.of(costs, weight_of(share, part) / sums[part == &Costs::self ? 0 : 1]);
  };
  std::vector<Change> changes;
  changes.reserve(shares.size());
  for (const Share& share : shares)
    changes.push_back({share.code, estimate(share, &Costs::self), estimate(share, &Costs::total)});
  const auto deciding = question.goes_by_total ? &Change::total : &Change::self;
  std::ranges::sort(changes, {}, [&](const Change& one) {
    return std::tuple(!(one.*deciding).is_real(), -std::abs((one.*deciding).change()), -std::abs(one.total.change()),
                      one.function.title, one.function.file, one.function.line);
  });

  const std::string obstacle = question.most_growth ? why_undecidable(profile, runs.wholes, *question.most_growth) : "";
  std::vector<Change> failures = changes;
  failures.push_back({{}, whole, whole});
  const auto growth = [&](const Change& one) {
    return 100 * (one.*deciding).sure_growth() / std::max(1.0, whole.before);
  };
  std::erase_if(failures, [&](const Change& one) {
    return !question.most_growth || !obstacle.empty() || growth(one) <= *question.most_growth;
  });
  answer.keep_first(changes, question);
  Table& table = answer.add_table("changes");
  const auto column = table.fill_from(changes);
  const auto title = [](const Change& one) { return one.function.title; };
  column("sym", [](const Change& one) { return one.function.name; });
  column("function", title);
  if (keys.needs_lines()) {
    column("file", [](const Change& one) { return one.function.file; });
    column("line", [](const Change& one) { return nonzero(one.function.line); });
  }
  column("event", [&](const Change&) { return std::string_view(profile.events[profile.chosen_events.front()].name); });
  add_difference(table, changes, "self", &Change::self);
  add_difference(table, changes, "total", &Change::total);
  add_difference(answer.add_table("whole"), {{{}, whole, whole}}, "total", &Change::total);
  const auto of_failure = answer.add_table("failures").fill_from(failures);
  of_failure("function", title);
  of_failure("growth_percent", growth);
  const std::vector<Difference> verdicts(question.most_growth ? 1 : 0, whole);
  const auto of_verdict = answer.add_table("verdict").fill_from(verdicts);
  of_verdict("verdict", [&](const Difference&) -> std::string_view {
    return !obstacle.empty() ? "undecidable" : failures.empty() ? "passes" : "fails";
  });
  of_verdict("reason", [&](const Difference&) { return std::string_view(obstacle); });
  of_verdict("detectable_percent", [&](const Difference& one) {
    return question.most_growth.value_or(0) + 100 * one.margin / std::max(1.0, one.before);
  });
  return answer;
}

}  // namespace perfsym::core
