#pragma once

#include <string>
#include <vector>

namespace perfsym::core {

/// Which stacks count, and which of their frames. Patterns are RE2's, and match anywhere in the name of a frame's
/// function, source file or binary. The first four mean what they do in pprof, and the others follow in their order.
struct StackEdits {
  friend bool operator==(const StackEdits&, const StackEdits&) = default;
  [[nodiscard]] bool looks_at_files() const {
    return !focus.empty() || !ignore.empty() || !hide.empty() || !show_from.empty() || !mine.empty() || hides_runtime;
  }
  [[nodiscard]] bool empty() const {
    return !looks_at_files() && hide_binary.empty() && !folds_recursion && !hides_scheduler && !charges_askers;
  }

  /// Whether the user has asked that some frames be left out.
  [[nodiscard]] bool removes_frames() const { return looks_at_files() || !hide_binary.empty(); }

  std::vector<std::string> focus;  ///< A stack must match each.
  std::vector<std::string> ignore;
  std::vector<std::string> hide;
  std::vector<std::string> show_from;
  std::vector<std::string> hide_binary;
  bool hides_runtime = false;
  bool hides_scheduler = false;
  bool charges_askers = false;  ///< A wait ends at its innermost frame outside the kernel and the standard libraries.
  bool folds_recursion = false;
  std::vector<std::string> mine;  ///< Paths.
};

/// Throws Error if RE2 does not take it.
void check_pattern(const std::string& pattern);

}  // namespace perfsym::core
