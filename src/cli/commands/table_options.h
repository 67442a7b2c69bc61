#pragma once

#include <unistd.h>

#include "cli/commands/weight_option.h"
#include "cli/terminal.h"
#include "output/report.h"

namespace perfsym::core {

/// The options that the commands with tables share.
class TableOptions {
 public:
  void declare(CommandLine& line) {
    line.choice("--order", "self|total", "What ranks the rows (default: self)",
                [this](std::size_t index) { goes_by_total = index == 1; });
    declare_limits(line);
    declare_weight(line, style.weight);
  }
  void declare_limits(CommandLine& line) {
    line.option("-n,--top", "N", "Only the first N rows (default: 40 on a terminal); 0 for all",
                [this](const std::string& text) { top_ = number_in(text, 0, INT32_MAX); });
    line.flag("--full-names", "Do not shorten names to fit the terminal", has_full_names_);
  }
  /// `words` are the first few of "text|jsonl|markdown".
  void declare_formats(CommandLine& line, std::string_view words, const std::string& output_path) {
    line.choice("--format", words, "For people (default) or for programs; by default, as the output's name ends",
                [this](std::size_t index) { style.format = static_cast<TableFormat>(index); });
    line.default_by_ending("--format", output_path,
                           {{".jsonl", "jsonl"}, {".md", words.ends_with("markdown") ? "markdown" : "text"}});
  }

  /// Call it after parsing. Rows that are pruned in another way have no usual limit.
  void complete(bool is_for_standard_output, bool is_pruned = false) {
    style.width = is_for_standard_output && !has_full_names_ ? terminal_width() : 0;
    const bool is_on_terminal = is_for_standard_output && !is_for_programs() && isatty(STDOUT_FILENO) != 0;
    const std::size_t top =
        top_.value_or((is_on_terminal && !is_pruned) || style.format == TableFormat::markdown ? 40 : 0);
    style.most_rows = top == 0 ? SIZE_MAX : top;
  }
  [[nodiscard]] bool is_for_programs() const { return style.format == TableFormat::jsonl; }

  TableStyle style;
  bool goes_by_total = false;

 private:
  std::optional<std::size_t> top_;

  bool has_full_names_ = false;
};

}  // namespace perfsym::core
