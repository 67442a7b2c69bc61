#include "query/estimator.h"

#include <boost/math/distributions/students_t.hpp>

namespace perfsym::core {

Difference Estimator::of(std::span<const Cost> costs) {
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

Estimator::Side Estimator::side_of(std::span<const Cost> costs, std::size_t first, std::size_t end) const {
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

double Estimator::quantile_for(double freedom) {
  constexpr double kRisk = 0.05;
  const auto [known, is_new] = quantiles_.try_emplace(std::round(freedom * 10) / 10);
  using Policy = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
  if (is_new)
    known->second =
        quantile(complement(boost::math::students_t_distribution<double, Policy>(known->first), kRisk / 2 / tests_));
  return known->second;
}

}  // namespace perfsym::core
