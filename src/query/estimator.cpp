#include "query/estimator.h"

#include <boost/math/distributions/students_t.hpp>

namespace perfsym::core {

Difference Estimator::of(std::span<const Cost> costs, double share) {
  constexpr double kRisk = 0.05;
  constexpr double kAsIfKnown = 1e6;
  constexpr double kAddedFreedom = 2;
  const Side before = side_of(costs, 0, earlier_runs_);
  const Side after = side_of(costs, earlier_runs_, costs.size());
  const double freedom = before.runs + after.runs - 2;
  const auto [known, is_new] =
      quantiles_.try_emplace(static_cast<int>(std::round(4 * std::log2(std::max(share, 1e-9)))));
  if (is_new) {
    using Policy = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
    const auto quantile_with = [risk = kRisk / 2 * std::exp2(known->first / 4.0)](double degrees) {
      return quantile(complement(boost::math::students_t_distribution<double, Policy>(degrees), risk));
    };
    known->second = {quantile_with(kAsIfKnown), quantile_with(freedom + kAddedFreedom)};
  }
  const double spread = (before.squares + after.squares) / std::max(freedom, 1.0) * (1 / before.runs + 1 / after.runs);
  const double least = before.least / before.runs + after.least / after.runs;
  return {before.mean, after.mean,
          std::max(known->second.first * std::sqrt(least), known->second.second * std::sqrt(spread))};
}

Estimator::Side Estimator::side_of(std::span<const Cost> costs, std::size_t first, std::size_t end) const {
  // Even on a quiet machine, a program's time varies by this much.
  const double usual_spread = costs.size() == 2 ? 0.02 : 0.005;
  Side side{static_cast<double>(end - first)};
  const auto value = [&](std::size_t run) { return static_cast<double>(costs[run].by(weight_)) * runs_[run].scale; };
  for (std::size_t run = first; run < end; ++run) side.mean += value(run) / side.runs;
  for (std::size_t run = first; run < end; ++run) {
    const auto& [scale, samples, period, is_clocked] = runs_[run];
    const auto own = static_cast<double>(costs[run].samples);
    // A clock's samples measure the whole, and only their share in a function is left to chance.
    const double counting = is_clocked ? 1 + own * (1 - own / std::max(samples, 1.0)) : own;
    const double weight = is_clocked || own == 0 ? period * scale : value(run) / own;
    side.squares += std::pow(value(run) - side.mean, 2);
    side.least += (counting * weight * weight + std::pow(usual_spread * value(run), 2)) / side.runs;
  }
  return side;
}

}  // namespace perfsym::core
