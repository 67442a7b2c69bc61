#pragma once

#include "store/profile.h"
#include "store/sort_keys.h"

namespace perfsym::core {

/// Frames that count as one. What their keys do not use is empty.
struct FrameGroup {
  std::string_view name;
  std::string_view title;
  std::string_view binary;  ///< Its path, if it has only one.
  std::string_view file;
  std::uint32_t line = 0;
  bool is_only_inlined = false;
  bool is_only_tail_call = false;
};
enum class GroupId : std::uint32_t {};

/// Numbers the frames of a profile by their group.
class FrameGroups {
 public:
  /// With `ignores_binaries`, a function is the same in all of them.
  FrameGroups(const Profile& profile, const SortKeys& keys, bool ignores_binaries = false);

  /// Those of a place's frames, from the innermost.
  [[nodiscard]] std::span<const GroupId> of(PlaceId place) const {
    return {&of_frame_[places_[place].first_frame], places_[place].frame_count};
  }
  /// The same for a whole stack, which gets one even if it has no frames.
  void of(const Profile::Root& root, std::span<const PlaceId> stack, std::vector<GroupId>& groups) const;
  [[nodiscard]] const Rows<GroupId, FrameGroup>& all() const { return groups_; }
  static GroupId without_frames(StackEnd end) {
    return static_cast<GroupId>(
        lacks_stack(end) ? 1 + std::ranges::find(kEndsWithoutStack, end) - kEndsWithoutStack.begin() : 0);
  }

 private:
  const Rows<PlaceId, Profile::Place>& places_;
  Rows<GroupId, FrameGroup> groups_;
  std::vector<GroupId> of_frame_;
};

}  // namespace perfsym::core
