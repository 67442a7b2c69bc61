#pragma once

#include <fmt/format.h>

#include "output/text/grid.h"
#include "output/wording.h"

namespace perfsym::core {

/// How an answer is shown to people. All that is shown comes from its tables.
struct TextStyle {
  /// With a line for the rows that are left out.
  [[nodiscard]] std::string text_of(const Grid& grid, const Answer& answer) const {
    return (is_markdown ? grid.markdown() : grid.text(width)) +
           (answer.more_rows == 0
                ? ""
                : fmt::format("{}... and {}\n", is_markdown ? "\n" : "", counted(answer.more_rows, "more row")));
  }

  bool is_markdown = false;
  std::size_t width = 0;     ///< Of the terminal, or 0.
  std::size_t detailed = 3;  ///< So many waits or calls get their histogram, longest cases and wakers.
};

/// `note` follows the summary.
std::string report_text(const Answer& answer, const Question& question, const TextStyle& style,
                        std::string_view note = "");
std::string delay_text(const Answer& answer, const TextStyle& style);
/// The change of each function, in the event's own unit, so that a slower run does not look the same.
std::string diff_text(const Answer& answer, const Question& question, std::size_t runs, const TextStyle& style);
/// One line for the total and for each function that has surely grown by too much.
std::vector<std::string> gate_failures(const Answer& answer, const Question& question, bool is_markdown);
std::string annotation_text(const Answer& answer);
std::string doctor_text(const Answer& answer);

}  // namespace perfsym::core
