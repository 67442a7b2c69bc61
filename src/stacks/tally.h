#pragma once

#include "symbols/symbolizer.h"
#include "unwind/stack.h"

namespace perfsym::core {

/// How well the stacks came out. Each worker keeps one, and they are added up at the end.
class Tally {
 public:
  void count(const Stack& stack) {
    ++samples_;
    if (is_cut(stack.end) && stack.end != StackEnd::depth_limit) ++cut_stacks_;
    if (stack.frames.empty()) return;
    Innermost& added = uncounted_.emplace_back();
    added.location = stack.frames.front().location;
    added.id = stack.frames.front().location_id;
  }
  /// Call it after each batch. In its one loop the cache misses overlap.
  void finish_batch();
  void add(const Tally& other);

  [[nodiscard]] std::uint64_t samples() const { return samples_; }
  [[nodiscard]] std::uint64_t cut_stacks() const { return cut_stacks_; }
  /// The samples whose innermost function has no name.
  [[nodiscard]] std::uint64_t unnamed(Symbolizer& symbolizer) const;

 private:
  struct Innermost {
    const Location* location = nullptr;
    std::uint32_t id = 0;
    std::uint64_t samples = 0;
  };

  void add(const Innermost& innermost, std::uint64_t samples);

  std::uint64_t samples_ = 0;
  std::uint64_t cut_stacks_ = 0;
  std::vector<Innermost> by_id_;
  std::vector<Innermost> uncounted_;
};

}  // namespace perfsym::core
