#pragma once

#include "code/code_knowledge.h"
#include "store/profile.h"

namespace perfsym::core {

/// What is wrong with a chain that the kernel recorded by following frame pointers.
struct ChainVerdict {
  const Image* lost_in = nullptr;      ///< The innermost caller without a frame pointer. Words beyond it may be any.
  bool is_cut = false;                 ///< That is not where the thread started.
  const Image* skips_after = nullptr;  ///< The sampled function has no frame, so its caller is missing.
};

/// Judges the recorded chains of a profile, which must outlive it.
class ChainVerdicts {
 public:
  /// What the code at one place does about the frame pointer.
  enum class Frame : std::uint8_t { unknown, no_user_code, kept, generated, missing, in_link_register };

  ChainVerdicts(const Profile& profile, CodeKnowledge& code);

  /// Whether the profile has no such chain.
  [[nodiscard]] bool empty() const { return paths_.empty(); }
  /// For the stack that ends in this node.
  [[nodiscard]] ChainVerdict of(std::size_t node) const;

 private:
  static constexpr std::uint32_t kNone = UINT32_MAX;

  /// A stack from its root to one node. There is one for each, so it is small.
  struct Path {
    std::uint32_t last_code = kNone;  ///< The innermost place in user code so far.
    std::uint32_t lost_in = kNone;    ///< Among its callers.
    Frame frame = Frame::unknown;     ///< Of `last_code`.
    bool is_cut = false;
    bool is_outermost = true;
    bool is_chain : 1 = false;
    bool has_registers : 1 = false;
  };

  /// Generated code has no rules to show a frame pointer, but few threads start there.
  static bool loses_chain(const Path& path) {
    return path.frame >= Frame::missing || (path.frame == Frame::generated && path.is_outermost);
  }
  [[nodiscard]] bool starts_thread(std::uint32_t place, std::uint32_t callee) const;
  [[nodiscard]] const Image* image_at(std::uint32_t place) const {
    return place == kNone ? nullptr : profile_.places[place].location->image;
  }

  const Profile& profile_;
  std::vector<Path> paths_;
};

}  // namespace perfsym::core
