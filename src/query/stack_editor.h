#pragma once

#include <deque>

#include "query/frame_matcher.h"
#include "recording/sample.h"
#include "unwind/stack.h"

namespace perfsym::core {

/// Applies edits to stacks, one place at a time from the outermost, so that the stacks of a tree share the work.
class StackEditor {
 public:
  /// What is kept of a stack, as a path through these. Number 0 stands for no frame.
  struct Link {
    std::uint32_t parent = 0;
    std::uint32_t source = 0;            ///< As given to `step`.
    const Resolution* frames = nullptr;  ///< Some of those of that place.
  };
  /// The state after some places.
  struct Cursor {
    FrameMatcher::Marks marks = 0;
    const Image* own_image = nullptr;      ///< Of the last frame with the user's source.
    const Resolution* fallback = nullptr;  ///< The last place that only the hiding of plumbing took away.
    std::uint32_t fallback_source = 0;
    std::uint32_t link = 0;
    std::uint32_t own_link = 0;
    std::uint32_t asking_link = 0;
    ThreadState state = ThreadState::none;
    bool has_frames = false;
  };

  /// `matcher` is for `edits`, and may be shared between threads.
  StackEditor(const StackEdits& edits, FrameMatcher& matcher) : edits_(edits), matcher_(matcher) {}

  void step(Cursor& cursor, const Location& location, const Resolution& resolution, std::uint32_t source);
  /// The link of the stack's innermost frame; none if the stack is dropped.
  std::optional<std::uint32_t> finish(const Cursor& cursor);

  /// The same for one whole stack, whose links take the place of all others. Their sources are its frames.
  std::optional<std::uint32_t> edit(const Stack& stack, ThreadState state, Symbolizer& symbolizer);

  [[nodiscard]] const std::vector<Link>& links() const { return links_; }
  void reserve_links(std::size_t count) { links_.reserve(count + 1); }
  /// What links point to, unless it is the whole of a place.
  [[nodiscard]] std::shared_ptr<const void> parts() const { return parts_; }

 private:
  /// What becomes of a place in every stack.
  struct Treatment {
    FrameMatcher::Marks marks = 0;
    const Resolution* unhidden = nullptr;  ///< With its plumbing.
    const Resolution* kept = nullptr;
    const Resolution* own = nullptr;     ///< Without the frames inside the innermost that has the user's source.
    const Resolution* asking = nullptr;  ///< Without the system's frames at its inner end.
    std::uint32_t first_single = 0;      ///< Where each of `kept` stands alone, for folding.
    bool is_known = false;
  };
  struct Single {
    const Resolution* frame;
    bool is_own;
  };

  Treatment treat(const Location& location, const Resolution& resolution);
  /// Null if none of the depths is left.
  const Resolution* part_of(const Resolution& resolution, std::span<const std::size_t> depths);
  std::uint32_t add_link(std::uint32_t parent, std::uint32_t source, const Resolution* frames);
  [[nodiscard]] std::uint32_t before_repeat(std::uint32_t parent, const SourceFrame& frame) const;

  const StackEdits& edits_;
  FrameMatcher& matcher_;
  std::vector<Treatment> treatments_;  ///< By location.
  std::vector<Single> singles_;
  std::vector<Link> links_{1};
  std::shared_ptr<std::deque<Resolution>> parts_ = std::make_shared<std::deque<Resolution>>();
  std::vector<FrameMatcher::Marks> marks_;
  std::vector<std::size_t> depths_;
};

}  // namespace perfsym::core
