#pragma once

#include "query/sort_keys.h"
#include "store/profile.h"

namespace perfsym::core {

/// What to call a frame where there is no room for more: its function, or "[unknown]" and its file.
std::string frame_label(const Location& location, const SourceFrame& frame);

/// Frames that count as one. What their keys do not use is empty.
struct FrameGroup {
  std::string name;
  std::string title;
  std::string_view binary;  ///< Its path, if it has only one.
  std::string_view file;
  std::uint32_t line = 0;
  bool is_only_inlined = false;
  bool is_only_tail_call = false;
};

/// Numbers the frames of a profile by their group.
class FrameGroups {
 public:
  /// With `ignores_binaries`, a function is the same in all of them.
  FrameGroups(const Profile& profile, const SortKeys& keys, bool ignores_binaries = false);

  /// Those of a place's frames, from the innermost.
  [[nodiscard]] std::span<const std::uint32_t> of(std::uint32_t place) const {
    return std::span(numbers_).subspan(first_[place], first_[place + 1] - first_[place]);
  }
  /// The same for a whole stack.
  void of(std::span<const std::uint32_t> places, std::vector<std::uint32_t>& groups) const;
  [[nodiscard]] const std::vector<FrameGroup>& all() const { return groups_; }

  /// The group of samples without frames.
  static std::uint32_t without_frames(StackEnd end) {
    return lacks_stack(end)
               ? 1 + static_cast<std::uint32_t>(std::ranges::find(kEndsWithoutStack, end) - kEndsWithoutStack.begin())
               : 0;
  }

 private:
  std::vector<FrameGroup> groups_;
  std::vector<std::uint32_t> first_{0};
  std::vector<std::uint32_t> numbers_;
};

/// An address stands for one function only in one build. This takes their names from the functions that
/// `splits_unknown` has told apart, where the profile has other builds of their file. In a comparison, whose later side
/// starts with that recording, it also does so where only one side has the file.
void join_unknown_of_other_builds(Profile& profile, std::optional<std::uint32_t> later_side = {});

}  // namespace perfsym::core
