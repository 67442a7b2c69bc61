#include "stacks/stitcher.h"

#include <set>

#include "base/stage_times.h"

namespace perfsym::core {
namespace {

constexpr std::size_t kMatchedFrames = 3;
constexpr std::size_t kRememberedBatches = 8;
constexpr std::size_t kFarthestNeighbour = 256;

std::uint64_t bits_of(std::span<const std::uint64_t> pointers) {
  std::uint64_t bits = 0;
  for (const std::uint64_t pointer : pointers) bits |= std::uint64_t{1} << (pointer * 0x9e3779b97f4a7c15 >> 58U);
  return bits;
}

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
  const auto count = static_cast<std::size_t>(pointers.end() - std::ranges::lower_bound(pointers, last.pointer(0)));
  const bool matches = count > kMatchedFrames && count <= other.frames.size() && last.agrees_with({&other, count});
  return matches ? Tail{&other, count - kMatchedFrames} : Tail();
}

template <class Iterator>
Tail nearest_continuation(const Stack& cut, Iterator first, Iterator last) {
  const std::span matched = std::span(cut.stack_pointers).last(kMatchedFrames);
  const std::uint64_t bits = bits_of(matched);
  for (std::size_t left = kFarthestNeighbour; first != last && left > 0; ++first, --left) {
    if ((first->pointer_bits & bits) != bits || first->highest_pointer <= matched.back() ||
        first->lowest_pointer > matched.front())
      continue;
    if (const Tail tail = continuation(cut, *first->stack); tail.count > 0) return tail;
  }
  return {};
}

/// Fills `by_thread`, and returns the threads that have cut stacks.
std::set<std::int32_t> list_neighbours(Stitcher::BatchStacks& stacks, bool sets_bits) {
  std::set<std::int32_t> cut_threads;
  // The same few threads mostly come again, and keep their memory.
  boost::unordered::erase_if(stacks.by_thread, [](const auto& thread) { return thread.second.empty(); });
  for (auto& [tid, neighbours] : stacks.by_thread) neighbours.clear();
  for (auto& [tid, stack] : stacks.entries) {
    if (tid == -1 || std::min(stack.stack_pointers.size(), stack.frames.size()) < kMatchedFrames) continue;
    stacks.by_thread[tid].push_back({&stack, stack.stack_pointers.front(), stack.stack_pointers.back(),
                                     sets_bits ? bits_of(stack.stack_pointers) : UINT64_MAX});
    if (stack.end == StackEnd::dump_too_small) cut_threads.insert(tid);
  }
  return cut_threads;
}

}  // namespace

std::vector<std::shared_ptr<Stitcher::BatchStacks>> Stitcher::batches_before(std::uint64_t batch) {
  const std::uint64_t oldest = batch - std::min<std::uint64_t>(batch - 1, kRememberedBatches);
  std::vector<std::shared_ptr<BatchStacks>> found;
  std::unique_lock lock(mutex_);
  for (std::uint64_t number = oldest; number < batch; ++number) {
    changed_.wait(lock, [&] { return is_abandoned_ || mended_.contains(number); });
    if (!is_abandoned_) found.push_back(mended_.at(number));
  }
  return found;
}

void Stitcher::mend(std::uint64_t batch, const std::shared_ptr<BatchStacks>& stacks) {
  if (const std::set<std::int32_t> cut_threads = list_neighbours(*stacks, has_seen_cut_); !cut_threads.empty()) {
    has_seen_cut_ = true;
    const std::vector<std::shared_ptr<BatchStacks>> earlier = batches_before(batch);
    const InStage stage(Stage::stitch);
    std::vector<Neighbour>& history = stacks->history;
    for (const std::int32_t tid : cut_threads) {
      // From the latest backwards, and then turned round.
      history.clear();
      for (auto other = earlier.rbegin(); other != earlier.rend() && history.size() < kFarthestNeighbour; ++other) {
        if (const auto found = (*other)->by_thread.find(tid); found != (*other)->by_thread.end())
          history.insert(history.end(), found->second.rbegin(), found->second.rend());
      }
      std::ranges::reverse(history);
      std::vector<Neighbour>& own = stacks->by_thread.at(tid);
      const auto first_own = history.insert(history.end(), own.begin(), own.end());
      for (std::size_t position = history.size() - own.size(); position < history.size(); ++position)
        continue_stack(history, position);
      own.assign(first_own, history.end());
    }
  }
  std::unique_lock lock(mutex_);
  // Each that gets ahead of a slow one has to be remembered.
  changed_.wait(lock, [&] { return is_abandoned_ || batch - first_unmended_ <= kRememberedBatches; });
  mended_[batch] = stacks;
  while (mended_.contains(first_unmended_)) ++first_unmended_;
  while (mended_.begin()->first + kRememberedBatches < first_unmended_) mended_.erase(mended_.begin());
  changed_.notify_all();
}

void Stitcher::continue_stack(std::span<Neighbour> history, std::size_t position) const {
  const auto own = history.begin() + static_cast<std::ptrdiff_t>(position);
  Stack& stack = *own->stack;
  while (stack.end == StackEnd::dump_too_small) {
    const Tail before = nearest_continuation(stack, std::reverse_iterator(own), history.rend());
    const Tail after = nearest_continuation(stack, own + 1, history.end());
    const Tail& longer = before.count >= after.count ? before : after;
    if (longer.count == 0 || !before.agrees_with(after) || stack.frames.size() + longer.count > max_frames_) return;
    stack.frames.reserve(stack.frames.size() + longer.count);
    stack.stack_pointers.reserve(stack.stack_pointers.size() + longer.count);
    for (std::size_t index = 0; index < longer.count; ++index) {
      StackFrame& added = stack.frames.emplace_back(longer.frame(index));
      if (added.found_by != FoundBy::tail_call) added.found_by = FoundBy::stitched;
      stack.stack_pointers.push_back(longer.pointer(index));
    }
    own->highest_pointer = stack.stack_pointers.back();
    own->pointer_bits |= bits_of(stack.stack_pointers);
    if (!is_cut(longer.stack->end)) stack.end = StackEnd::stitched;
  }
}

void Stitcher::abandon() {
  const std::lock_guard lock(mutex_);
  is_abandoned_ = true;
  changed_.notify_all();
}

std::shared_ptr<Stitcher::BatchStacks> Stitcher::fresh_stacks() {
  const std::lock_guard lock(pool_->mutex);
  if (pool_->idle.empty()) pool_->idle.push_back(std::make_unique<BatchStacks>());
  BatchStacks* stacks = pool_->idle.back().release();
  pool_->idle.pop_back();
  return {stacks, [pool = pool_](BatchStacks* used) {
            const std::lock_guard held(pool->mutex);
            pool->idle.emplace_back(used);
          }};
}

}  // namespace perfsym::core
