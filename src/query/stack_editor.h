#pragma once

#include <deque>

#include "base/thread_state.h"
#include "query/frame_matcher.h"

namespace perfsym::core {

/// Applies edits to stacks, one place at a time from the outermost, so that the stacks of a tree share the work.
class StackEditor {
 public:
  /// What is kept of a stack, as a path through these. Number 0 stands for no frame.
  struct Link {
    std::uint32_t parent = 0;
    std::uint32_t source = 0;  ///< As given to `step`.
    PlaceId place{};           ///< That one, or a new one with some of its frames.
  };
  /// The state after some places.
  struct Cursor {
    FrameMatcher::Marks marks = 0;
    std::optional<BinaryId> own_binary;  ///< Of the last frame with the user's source.
    PlaceId fallback = kNoPlace;         ///< The last place that only the hiding of plumbing took away.
    std::uint32_t fallback_source = 0;
    std::uint32_t link = 0;
    std::uint32_t own_link = 0;
    std::uint32_t asking_link = 0;
    ThreadState state = ThreadState::none;
    bool has_frames = false;
  };

  /// `matcher` is for `edits`, and may be shared between threads. `code` may grow meanwhile.
  StackEditor(const StackEdits& edits, FrameMatcher& matcher, CodeTables& code)
      : edits_(edits), matcher_(matcher), code_(code) {}

  void step(Cursor& cursor, PlaceId place, std::uint32_t source = 0);
  /// The link of the stack's innermost frame; none if the stack is dropped.
  std::optional<std::uint32_t> finish(const Cursor& cursor);

  void forget_links() { links_.resize(1); }

  [[nodiscard]] const std::vector<Link>& links() const { return links_; }
  void reserve_links(std::size_t count) { links_.reserve(count + 1); }

 private:
  /// What becomes of a place in every stack.
  struct Treatment {
    FrameMatcher::Marks marks = 0;
    PlaceId unhidden = kNoPlace;  ///< With its plumbing.
    PlaceId kept = kNoPlace;
    PlaceId own = kNoPlace;          ///< Without the frames inside the innermost that has the user's source.
    PlaceId asking = kNoPlace;       ///< Without the system's frames at its inner end.
    std::uint32_t first_single = 0;  ///< Where each of `kept` stands alone, for folding.
    bool is_known = false;
  };
  struct Single {
    PlaceId place;
    bool is_own;
  };

  Treatment treat(PlaceId place);
  /// No place if none of the depths is left.
  PlaceId part_of(PlaceId place, std::span<const std::size_t> depths);
  std::uint32_t add_link(std::uint32_t parent, std::uint32_t source, PlaceId place);
  [[nodiscard]] bool is_same_function(PlaceId one, PlaceId other) const;
  [[nodiscard]] std::uint32_t before_repeat(std::uint32_t parent, PlaceId place) const;

  const StackEdits& edits_;
  FrameMatcher& matcher_;
  CodeTables& code_;
  Rows<PlaceId, Treatment> treatments_;
  std::vector<Single> singles_;
  std::vector<Link> links_{1};

  std::vector<FrameMatcher::Marks> marks_;
  std::vector<std::size_t> depths_;
};

}  // namespace perfsym::core
