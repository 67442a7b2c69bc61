#pragma once

#include <unistd.h>

#include "cli/commands/weight_option.h"
#include "cli/terminal.h"
#include "output/report.h"

namespace perfsym::core {

/// The options that `report` and `diff` share.
class TableOptions {
 public:
  void declare(CommandLine& line) {
    line.choice("--order", "self|total", "What ranks the rows (default: self)",
                [this](std::size_t index) { report.orders_by_total = index == 1; });
    line.option("-n,--top", "N", "Only the first N rows (default: 40 on a terminal); 0 for all",
                [this](const std::string& text) { top_ = number_in(text, 0, INT32_MAX); });
    declare_weight(line, weight_, "period");
  }

  /// Call it after parsing.
  void complete(bool is_for_standard_output) {
    report.weight = weight_.value_or(Weight::period);
    report.width = is_for_standard_output ? terminal_width() : 0;
    const bool is_on_terminal = is_for_standard_output && !report.is_json && isatty(STDOUT_FILENO) != 0;
    const std::size_t top = top_.value_or(is_on_terminal ? 40 : 0);
    report.most_rows = top == 0 ? SIZE_MAX : top;
  }

  ReportOptions report;

 private:
  std::optional<std::size_t> top_;
  std::optional<Weight> weight_;
};

}  // namespace perfsym::core
