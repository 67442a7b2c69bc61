#pragma once

#include <cmath>

#include "query/ranking.h"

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

struct ComparisonOptions {
  Weight weight = Weight::period;
  bool goes_by_total = false;
  bool normalizes = false;  ///< Each run is scaled to the mean of the earlier ones.
};

/// The intervals of all functions hold together with 95% confidence, and so does that of the whole.
struct Comparison {
  struct Row {
    FrameGroup function;
    Difference self;
    Difference total;
  };

  /// The ranking has a column for each run, and the first `earlier_runs` are one side.
  Comparison(const Ranking& ranking, std::size_t earlier_runs, const ComparisonOptions& chosen);

  [[nodiscard]] const Difference& deciding(const Row& row) const {
    return options.goes_by_total ? row.total : row.self;
  }

  ComparisonOptions options;
  bool knows_spread;  ///< Between runs. If not, the margins are only the sampling error.
  Difference whole;
  std::vector<Row> rows;  ///< Real changes first, and the largest first.
};

/// How the recordings of a profile were made differently, in clauses for people. `events` has one for each.
std::vector<std::string> recording_differences(const Profile& profile, std::span<const Event* const> events);

}  // namespace perfsym::core
