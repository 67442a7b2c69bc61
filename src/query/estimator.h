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

/// Gives confidence intervals by the method in docs/questions.md.
class Estimator {
 public:
  struct Run {
    double scale = 1;
    double samples = 0;  ///< All that were taken, and not measured as waits are.
    double period = 0;   ///< What one of those weighs.
    bool is_clocked = false;
  };

  Estimator(std::vector<Run> runs, std::size_t earlier_runs, Weight weight)
      : runs_(std::move(runs)), earlier_runs_(earlier_runs), weight_(weight) {}

  /// `costs` has one for each run. The interval gets that share of the risk which all intervals run together.
  Difference of(std::span<const Cost> costs, double share);

 private:
  struct Side {
    double runs = 0;
    double mean = 0;
    double squares = 0;  ///< Of its runs' distances from the mean.
    double least = 0;    ///< The least variance that one run can have.
  };

  [[nodiscard]] Side side_of(std::span<const Cost> costs, std::size_t first, std::size_t end) const;

  std::vector<Run> runs_;
  std::size_t earlier_runs_;
  Weight weight_;
  std::map<int, std::pair<double, double>> quantiles_;  ///< The normal one and Student's, by the risk.
};

}  // namespace perfsym::core
