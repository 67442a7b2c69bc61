#pragma once

#include "output/report.h"
#include "query/comparison.h"

namespace perfsym::core {

struct DiffReport {
  Comparison comparison;
  const Event* event = nullptr;
  std::array<std::string, 2> summaries;  ///< Of the sides.
  std::vector<std::string> failures;     ///< Of the gate.
  std::vector<std::string> warnings;     ///< For Markdown, whose readers do not see standard error.
};

/// The change of each function, in the event's own unit, so that a slower run does not look the same.
std::string diff_text(const DiffReport& report, const TableStyle& style);
/// One line for the total and for each function that has surely grown by more than that share of the total before.
std::vector<std::string> gate_failures(const DiffReport& report, double most_percent, TableFormat format);

}  // namespace perfsym::core
