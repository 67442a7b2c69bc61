#pragma once

#include "store/profile.h"

namespace perfsym::core {

/// What is wrong with a chain that the kernel recorded by following frame pointers.
struct ChainVerdict {
  const Profile::Binary* lost_in =
      nullptr;          ///< The innermost caller without a frame pointer. Words beyond it may be any.
  bool is_cut = false;  ///< That is not where the thread started.
  const Profile::Binary* skips_after = nullptr;  ///< The sampled function has no frame, so its caller is missing.
};

/// Judges the recorded chains of a profile, which must outlive it.
class ChainVerdicts {
 public:
  explicit ChainVerdicts(const Profile& profile);

  /// Whether the profile has no such chain.
  [[nodiscard]] bool empty() const { return paths_.empty(); }
  /// For the stack that ends in this node.
  [[nodiscard]] ChainVerdict of(NodeId node) const;

 private:
  using Frame = Profile::FramePointer;

  /// A stack from its root to one node. There is one for each, so it is small.
  struct Path {
    PlaceId last_code = kNoPlace;  ///< The innermost place in user code so far.
    PlaceId lost_in = kNoPlace;    ///< Among its callers.
    Frame frame = Frame::unknown;  ///< Of `last_code`.
    bool is_cut = false;
    bool is_outermost = true;
    bool is_chain : 1 = false;
    bool has_registers : 1 = false;
  };

  /// Generated code has no rules to show a frame pointer, but few threads start there.
  static bool loses_chain(const Path& path) {
    return is_one_of(path.frame, Frame::missing, Frame::in_link_register) ||
           (path.frame == Frame::generated && path.is_outermost);
  }
  [[nodiscard]] bool starts_thread(PlaceId place, PlaceId callee) const;
  [[nodiscard]] const Profile::Binary* binary_at(PlaceId place) const {
    return place == kNoPlace ? nullptr : &profile_.binary_of(place);
  }

  const Profile& profile_;
  Rows<NodeId, Path> paths_;
};

}  // namespace perfsym::core
