#pragma once

#include "symbols/symbolizer.h"
#include "unwind/stack.h"

namespace perfsym::core {

/// How well the stacks came out. Each worker keeps one, and they are added up at the end.
class Tally {
 public:
  /// The sample stands for the time from `start` to `end`.
  void count(const Stack& stack, std::uint64_t start, std::uint64_t end) {
    ++samples_;
    first_time_ = std::min(first_time_, start);
    last_time_ = std::max(last_time_, start);
    end_time_ = std::max(end_time_, end);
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
  /// All are 0 without samples.
  [[nodiscard]] std::uint64_t first_time() const { return std::min(first_time_, last_time_); }
  [[nodiscard]] std::uint64_t last_time() const { return last_time_; }
  [[nodiscard]] std::uint64_t end_time() const { return end_time_; }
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
  std::uint64_t first_time_ = UINT64_MAX;
  std::uint64_t last_time_ = 0;
  std::uint64_t end_time_ = 0;
  std::vector<Innermost> by_id_;
  std::vector<Innermost> uncounted_;
};

}  // namespace perfsym::core
