#include "query/comparison.h"

#include <boost/math/distributions/students_t.hpp>
#include <fmt/format.h>

#include <map>

namespace perfsym::core {
namespace {

constexpr double kRisk = 0.05;

struct Side {
  double runs = 0;
  double mean = 0;
  double spread = 0;    ///< The variance between its runs.
  double sampling = 0;  ///< The variance of one run that counting samples alone would give.
};

/// Welch's intervals, with Bonferroni's correction.
class Estimator {
 public:
  Estimator(std::vector<double> scales, std::size_t earlier_runs, Weight weight, std::size_t tests)
      : scales_(std::move(scales)), earlier_runs_(earlier_runs), weight_(weight), tests_(static_cast<double>(tests)) {}

  Difference of(std::span<const Cost> costs) {
    Side before = side_of(costs, 0, earlier_runs_);
    Side after = side_of(costs, earlier_runs_, costs.size());
    // A single run is taken to vary as those of the other side do.
    if (before.runs == 1) before.spread = after.spread;
    if (after.runs == 1) after.spread = before.spread;
    // A few runs may agree by chance, but they cannot truly vary by less than their sampling does.
    const double first = std::max(before.spread, before.sampling) / before.runs;
    const double second = std::max(after.spread, after.sampling) / after.runs;
    if (first + second == 0) return {before.mean, after.mean};
    constexpr double kAsIfKnown = 1e6;
    double freedom = costs.size() == 2 ? kAsIfKnown : before.runs + after.runs - 2;
    if (before.runs > 1 && after.runs > 1)
      freedom = std::pow(first + second, 2) / (first * first / (before.runs - 1) + second * second / (after.runs - 1));
    return {before.mean, after.mean, quantile_for(freedom) * std::sqrt(first + second)};
  }

 private:
  [[nodiscard]] Side side_of(std::span<const Cost> costs, std::size_t first, std::size_t end) const {
    Side side{static_cast<double>(end - first)};
    const auto value = [&](std::size_t run) { return static_cast<double>(costs[run].by(weight_)) * scales_[run]; };
    for (std::size_t run = first; run < end; ++run) side.mean += value(run);
    side.mean /= side.runs;
    for (std::size_t run = first; run < end; ++run) {
      side.spread += std::pow(value(run) - side.mean, 2) / std::max(1.0, side.runs - 1);
      side.sampling += std::pow(value(run), 2) / std::max(1.0, static_cast<double>(costs[run].samples)) / side.runs;
    }
    return side;
  }

  double quantile_for(double freedom) {
    const auto [known, is_new] = quantiles_.try_emplace(std::round(freedom * 10) / 10);
    if (is_new) known->second = quantile(complement(boost::math::students_t(known->first), kRisk / 2 / tests_));
    return known->second;
  }

  std::vector<double> scales_;
  std::size_t earlier_runs_;
  Weight weight_;
  double tests_;
  std::map<double, double> quantiles_;
};

std::string_view call_graphs_of(const Event& event) {
  if (event.has_stack_dumps()) return "stack dumps";
  if (event.has_branch_call_stacks()) return "branch records";
  return event.has(PERF_SAMPLE_CALLCHAIN) ? "frame pointers" : "no call graphs";
}

}  // namespace

Comparison::Comparison(const Ranking& ranking, std::size_t earlier_runs, const ComparisonOptions& chosen)
    : options(chosen), knows_spread(ranking.wholes.size() > 2) {
  std::vector<Cost> costs = ranking.wholes;
  std::vector<double> scales(costs.size(), 1);
  const double usual = Estimator(scales, earlier_runs, options.weight, 1).of(costs).before;
  for (std::size_t run = 0; run < costs.size(); ++run) {
    if (options.normalizes) scales[run] = usual / std::max(1.0, static_cast<double>(costs[run].by(options.weight)));
    costs[run] = {costs[run].samples - ranking.left_out[run].samples, costs[run].period - ranking.left_out[run].period};
  }
  whole = Estimator(scales, earlier_runs, options.weight, 1).of(costs);

  Estimator estimator(scales, earlier_runs, options.weight, ranking.shares.size());
  const auto estimate = [&](const Share& share, Cost Costs::* part) {
    std::ranges::transform(share.columns, costs.begin(), part);
    return estimator.of(costs);
  };
  for (const Share& share : ranking.shares)
    rows.push_back({share.code, estimate(share, &Costs::self), estimate(share, &Costs::total)});
  std::ranges::sort(rows, {}, [&](const Row& row) {
    return std::tuple(!deciding(row).is_real(), -std::abs(deciding(row).change()), -std::abs(row.total.change()),
                      std::string_view(row.function.title));
  });
}

std::vector<std::string> recording_differences(const Profile& profile, std::span<const Event* const> events) {
  const auto traits_of = [&](std::size_t run) {
    const Metadata& metadata = *profile.recordings[run].metadata;
    // The profile's events stand for all recordings, so the recording's own has its settings.
    const auto own = std::ranges::find(metadata.events.all(), events[run]->kind(), &Event::kind);
    const Event& event = own == metadata.events.all().end() ? *events[run] : *own;
    return std::array{fmt::format(fmt::runtime(event.has(abi::AttrFlag::frequency) ? "{} Hz" : "a period of {}"),
                                  event.period_or_frequency),
                      std::string(call_graphs_of(event)), "the processor " + metadata.cpu_description,
                      "the host " + metadata.hostname, "Linux " + metadata.os_release};
  };
  const auto usual = traits_of(0);
  std::vector<std::string> differences(usual.size() + 1);
  for (std::size_t run = events.size(); run-- > 1;) {
    const auto differ = [&](std::string_view first, std::string_view other, std::string_view meaning) {
      return fmt::format("{} has {} and {} has {}, {}", profile.recordings[0].name, first, profile.recordings[run].name,
                         other, meaning);
    };
    const auto traits = traits_of(run);
    for (std::size_t trait = 0; trait < usual.size(); ++trait) {
      if (traits[trait] != usual[trait])
        differences[trait] = differ(usual[trait], traits[trait], "so they were recorded differently");
    }
    if (events[run]->kind() != events[0]->kind())
      differences.back() = differ(events[0]->name, events[run]->name,
                                  "which do not count the same code, so the totals cannot be compared");
  }
  std::erase(differences, "");
  return differences;
}

}  // namespace perfsym::core
