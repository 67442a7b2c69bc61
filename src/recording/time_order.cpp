#include "recording/time_order.h"

#include <algorithm>

namespace perfsym::core {

void TimeOrder::start_run(const ChunkRef& chunk) {
  close_run();
  open_ = std::make_unique<Run>();
  open_->chunk = chunk;
}

void TimeOrder::close_run() {
  if (!open_) return;
  latest_ = std::max(latest_, open_->entries.back().time);
  const std::uint64_t first = open_->entries.front().time;
  heap_.push_back({first, runs_++, std::move(open_)});
  std::push_heap(heap_.begin(), heap_.end(), is_later);
}

void TimeOrder::finish_round() {
  close_run();
  released_until_ = latest_of_last_round_;
  latest_of_last_round_ = latest_;
}

void TimeOrder::finish() {
  close_run();
  released_until_ = UINT64_MAX;
}

const TimeOrder::Entry* TimeOrder::pop() {
  if (heap_.empty() || heap_.front().time > released_until_) return nullptr;
  Run& run = *heap_.front().run;
  current_ = &run;
  const Entry* entry = &run.entries[run.next++];
  if (run.next == run.entries.size()) {
    std::pop_heap(heap_.begin(), heap_.end(), is_later);
    spent_ = std::move(heap_.back().run);
    heap_.pop_back();
  } else {
    constexpr std::size_t kLookAhead = 4;
    if (run.next + kLookAhead < run.entries.size()) __builtin_prefetch(run.entries[run.next + kLookAhead].record);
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
