#include "stacks/stitcher.h"

#include "base/stage_times.h"

namespace perfsym::core {
namespace {

constexpr std::size_t kMatchedFrames = 3;
constexpr std::size_t kRememberedBatches = 8;
constexpr std::size_t kFarthestNeighbour = 256;

/// The outermost `count` frames of a stack.
struct Tail {
  [[nodiscard]] const StackFrame& frame(std::size_t index) const {
    return stack->frames[stack->frames.size() - count + index];
  }
  [[nodiscard]] std::uint64_t pointer(std::size_t index) const {
    return stack->stack_pointers[stack->stack_pointers.size() - count + index];
  }
  /// Whether the two are the same as far as the shorter goes.
  [[nodiscard]] bool agrees_with(const Tail& other) const {
    for (std::size_t index = 0; index < std::min(count, other.count); ++index) {
      if (pointer(index) != other.pointer(index) || frame(index).ip != other.frame(index).ip ||
          frame(index).location != other.frame(index).location)
        return false;
    }
    return true;
  }

  const Stack* stack = nullptr;
  std::size_t count = 0;
};

/// What `other` has beyond the end of `cut`, if it has the same last frames at the same addresses.
Tail continuation(const Stack& cut, const Stack& other) {
  const Tail last{&cut, kMatchedFrames};
  const std::vector<std::uint64_t>& pointers = other.stack_pointers;
  if (pointers.back() <= cut.stack_pointers.back() || pointers.front() > last.pointer(0)) return {};
  const auto count = static_cast<std::size_t>(pointers.end() - std::ranges::lower_bound(pointers, last.pointer(0)));
  const bool matches = count > kMatchedFrames && count <= other.frames.size() && last.agrees_with({&other, count});
  return matches ? Tail{&other, count - kMatchedFrames} : Tail();
}

template <class Iterator>
Tail nearest_continuation(const Stack& cut, Iterator first, Iterator last) {
  for (std::size_t left = kFarthestNeighbour; first != last && left > 0; ++first, --left) {
    if (const Tail tail = continuation(cut, **first); tail.count > 0) return tail;
  }
  return {};
}

bool can_be_matched(const Stitcher::Entry& entry) {
  const Stack& stack = entry.stack;
  return entry.tid != -1 && std::min(stack.stack_pointers.size(), stack.frames.size()) >= kMatchedFrames;
}

}  // namespace

void Stitcher::mend(std::uint64_t batch, const std::shared_ptr<Entries>& entries) {
  std::unique_lock lock(mutex_);
  turn_changed_.wait(lock, [&] { return turn_ == batch || is_abandoned_; });
  if (is_abandoned_) return;
  const InStage stage(Stage::stitch);
  std::vector<std::pair<Entry*, std::size_t>> cut;
  for (Entry& entry : *entries) {
    if (!can_be_matched(entry)) continue;
    History& history = histories_[entry.tid];
    if (entry.stack.end == StackEnd::dump_too_small) cut.emplace_back(&entry, history.size());
    history.push_back(&entry.stack);
  }
  for (const auto& [entry, position] : cut) continue_stack(entry->stack, histories_[entry->tid], position);

  remembered_.push_back(entries);
  if (remembered_.size() > kRememberedBatches) {
    for (const Entry& entry : *remembered_.front()) {
      if (!can_be_matched(entry)) continue;
      const auto history = histories_.find(entry.tid);
      history->second.pop_front();
      if (history->second.empty()) histories_.erase(history);
    }
    remembered_.pop_front();
  }
  ++turn_;
  turn_changed_.notify_all();
}

void Stitcher::continue_stack(Stack& stack, const History& history, std::size_t position) const {
  const auto own = history.begin() + static_cast<std::ptrdiff_t>(position);
  while (stack.end == StackEnd::dump_too_small) {
    const Tail before = nearest_continuation(stack, std::reverse_iterator(own), history.rend());
    const Tail after = nearest_continuation(stack, own + 1, history.end());
    const Tail& longer = before.count >= after.count ? before : after;
    if (longer.count == 0 || !before.agrees_with(after) || stack.frames.size() + longer.count > max_frames_) return;
    for (std::size_t index = 0; index < longer.count; ++index) {
      StackFrame& added = stack.frames.emplace_back(longer.frame(index));
      if (added.found_by != FoundBy::tail_call) added.found_by = FoundBy::stitched;
      stack.stack_pointers.push_back(longer.pointer(index));
    }
    if (!is_cut(longer.stack->end)) stack.end = StackEnd::stitched;
  }
}

void Stitcher::abandon() {
  const std::lock_guard lock(mutex_);
  is_abandoned_ = true;
  turn_changed_.notify_all();
}

std::shared_ptr<Stitcher::Entries> Stitcher::fresh_entries() {
  const std::lock_guard lock(pool_->mutex);
  if (pool_->idle.empty()) pool_->idle.push_back(std::make_unique<Entries>());
  Entries* entries = pool_->idle.back().release();
  pool_->idle.pop_back();
  return {entries, [pool = pool_](Entries* used) {
            const std::lock_guard held(pool->mutex);
            pool->idle.emplace_back(used);
          }};
}

}  // namespace perfsym::core
