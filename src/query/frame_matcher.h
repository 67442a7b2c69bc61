#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <set>

#include "query/stack_edits.h"
#include "store/code_tables.h"

namespace perfsym::core {

/// Says which edits apply to a frame. Each distinct text is matched once. Safe on any thread.
class FrameMatcher {
 public:
  using Marks = std::uint64_t;
  static constexpr Marks kIgnored = 1, kHidden = 2, kShowsFrom = 4, kPlumbing = 8, kOwnSource = 16, kOwnBinary = 32;
  static constexpr Marks kSystem = 128;  ///< It waits only because its caller has asked it to.
  /// One more for each pattern to focus on.
  static constexpr Marks kFirstFocus = 256;

  /// Throws Error.
  explicit FrameMatcher(const StackEdits& edits);
  ~FrameMatcher();

  Marks marks_of(const CodeTables& code, const CodeTables::Frame& frame);
  [[nodiscard]] Marks all_focus() const { return all_focus_; }
  /// A warning for each of the user's patterns and paths that no frame has matched, if there was any frame.
  [[nodiscard]] std::vector<std::string> unmatched() const;

 private:
  enum class Subject : std::uint8_t { function, title, file, binary };
  struct Rule;
  static constexpr Marks kScheduling = 64;

  Marks marks_of(std::string_view text, Subject subject);
  Marks match(std::string_view text, Subject subject);

  std::vector<Rule> rules_;
  std::vector<std::pair<std::string, std::string>> own_paths_;  ///< Each with the option that gave it.
  std::set<std::string> unmatched_;                             ///< Options with their values.
  Marks all_focus_ = 0;
  mutable std::mutex mutex_;
  HashMap<std::pair<const char*, Subject>, Marks> known_;
};

}  // namespace perfsym::core
