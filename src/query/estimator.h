#pragma once

#include <cmath>
#include <map>

#include "store/profile.h"

namespace perfsym::core {

/// One quantity on both sides of a comparison: the mean of each side's runs.
struct Difference {
  [[nodiscard]] double change() const { return after - before; }
  [[nodiscard]] bool is_real() const { return std::abs(change()) > margin; }
  /// What it has grown by at the least.
  [[nodiscard]] double sure_growth() const { return change() - margin; }

  double before = 0;
  double after = 0;
  double margin = 0;  ///< Half the change's confidence interval.
};

/// Welch's intervals, with Bonferroni's correction: so many `tests` hold together with 95% confidence.
class Estimator {
 public:
  Estimator(std::vector<double> scales, std::size_t earlier_runs, Weight weight, std::size_t tests)
      : scales_(std::move(scales)), earlier_runs_(earlier_runs), weight_(weight), tests_(static_cast<double>(tests)) {}

  /// One for each run.
  Difference of(std::span<const Cost> costs);

 private:
  struct Side {
    double runs = 0;
    double mean = 0;
    double spread = 0;    ///< The variance between its runs.
    double sampling = 0;  ///< The variance of one run that counting samples alone would give.
  };

  [[nodiscard]] Side side_of(std::span<const Cost> costs, std::size_t first, std::size_t end) const;
  double quantile_for(double freedom);

  std::vector<double> scales_;
  std::size_t earlier_runs_;
  Weight weight_;
  double tests_;
  std::map<double, double> quantiles_;
};

}  // namespace perfsym::core
