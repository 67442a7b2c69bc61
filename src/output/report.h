#pragma once

#include <string>

#include "output/wording.h"
#include "query/ranking.h"

namespace perfsym::core {

struct ReportOptions {
  std::string note;        ///< Follows the summary.
  std::string later_note;  ///< Follows that of the second of two runs.
  Grouping grouping = Grouping::function;
  Weight weight = Weight::period;
  bool orders_by_total = false;
  bool is_json = false;
  std::size_t most_rows = SIZE_MAX;
  std::size_t width = 0;  ///< Of the terminal, or 0.
};

/// "3,000 samples of cpu-clock, 1.50 s".
std::string profile_summary(const Event& event, const Cost& whole);
std::string report_text(Ranking ranking, const Event& event, const ReportOptions& options);
/// The change of each function, in the event's own unit, so that a slower run does not look the same.
std::string diff_text(const Ranking& before, const Ranking& after, const Event& event, const ReportOptions& options);

/// "; 15.00% of stacks are stitched", or "".
std::string stitching_note(const Profile& profile, const Event& event);

}  // namespace perfsym::core
