#include "recording/time_order.h"

#include <algorithm>
#include <utility>

namespace perfsym::core {

void TimeOrder::start_run(const ChunkRef& chunk) {
  close_run();
  if (spare_.empty()) {
    open_ = std::make_unique<Run>();
  } else {
    open_ = std::move(spare_.back());
    spare_.pop_back();
  }
  open_->chunk = chunk;
}

[[gnu::noinline]] void TimeOrder::insert_early(Entry entry) {
  open_->entries.insert(std::ranges::upper_bound(open_->entries, entry.time, {}, &Entry::time), entry);
}

void TimeOrder::close_run() {
  if (!open_) return;
  latest_ = std::max(latest_, open_->entries.back().time);
  const std::uint64_t first = open_->entries.front().time;
  unfinished_.push_back({first, runs_++, std::move(open_)});
}

void TimeOrder::finish_round() {
  close_run();
  rounds_.push_back({std::exchange(unfinished_, {}), std::exchange(latest_of_last_round_, latest_)});
}

void TimeOrder::finish() {
  close_run();
  rounds_.push_back({std::exchange(unfinished_, {}), UINT64_MAX});
}

[[gnu::noinline]] void TimeOrder::merge_next_round() {
  for (Head& head : rounds_.front().runs) {
    heap_.push_back(std::move(head));
    std::push_heap(heap_.begin(), heap_.end(), is_later);
  }
  released_until_ = rounds_.front().releases_until;
  rounds_.pop_front();
}

[[gnu::noinline]] void TimeOrder::retire_first() {
  constexpr std::size_t kMostSpare = 8;
  if (spent_ && spare_.size() < kMostSpare) {
    spent_->chunk.reset();
    spent_->entries.clear();
    spent_->next = 0;
    spare_.push_back(std::move(spent_));
  }
  std::pop_heap(heap_.begin(), heap_.end(), is_later);
  spent_ = std::move(heap_.back().run);
  heap_.pop_back();
}

const TimeOrder::Entry* TimeOrder::pop() {
  while (heap_.empty() || heap_.front().time > released_until_) {
    if (rounds_.empty()) return nullptr;
    merge_next_round();
  }
  Run& run = *heap_.front().run;
  current_ = &run;
  const Entry* entry = &run.entries[run.next++];
  if (run.next == run.entries.size()) {
    retire_first();
  } else {
    constexpr std::size_t kLookAhead = 8;
    if (run.next + kLookAhead < run.entries.size()) {
      // The ids that follow the header may lie in the next cache line.
      const std::byte* record = run.entries[run.next + kLookAhead].record;
      prefetch_at(record);
      prefetch_at(record + 40);
    }
    heap_.front().time = run.entries[run.next].time;
    sink_first();
  }
  return entry;
}

void TimeOrder::sink_first() {
  for (std::size_t at = 0, child = 1; child < heap_.size(); at = child, child = 2 * at + 1) {
    if (child + 1 < heap_.size() && is_later(heap_[child], heap_[child + 1])) ++child;
    if (!is_later(heap_[at], heap_[child])) break;
    std::swap(heap_[at], heap_[child]);
  }
}

}  // namespace perfsym::core
