#pragma once

#include <string>

#include "output/wording.h"
#include "query/ranking.h"

namespace perfsym::core {

enum class TableFormat : std::uint8_t { text, jsonl, markdown };

/// How any table of rows is shown.
struct TableStyle {
  /// "... and 3 more rows", or "".
  [[nodiscard]] std::string ending(std::size_t rows) const;

  TableFormat format = TableFormat::text;
  Weight weight = Weight::period;
  std::size_t most_rows = SIZE_MAX;
  std::size_t width = 0;  ///< Of the terminal, or 0.
};

struct Report {
  Ranking ranking;  ///< Sorted.
  SortKeys keys;
  std::vector<const Event*> events;  ///< For each column.
  std::string note;                  ///< It follows the summary.
  bool goes_by_total = false;
  bool is_tree = false;
};

/// "3,000 samples of cpu-clock, 1.50 s", how much of that edits have kept, and how much is stitched.
std::string profile_summary(const Event& event, const Cost& whole, const Cost& left_out, const Cost& stitched);
std::string report_text(const Report& report, const TableStyle& style);

}  // namespace perfsym::core
