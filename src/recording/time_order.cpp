#include "recording/time_order.h"

#include <algorithm>
#include <utility>

namespace perfsym::core {

[[gnu::noinline]] void TimeOrder::push(SortedRun records, const ChunkRef& chunk) {
  close_run();
  open_ = {chunk, std::move(records), runs_++};
}

void TimeOrder::close_run() {
  if (open_.records.empty()) return;
  latest_ = std::max(latest_, open_.records.back().time);
  const TimedRecord* first = open_.records.data();
  unfinished_.push_back({first->time, first, std::make_unique<Run>(std::exchange(open_, {}))});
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
  std::pop_heap(heap_.begin(), heap_.end(), is_later);
  spent_ = std::move(heap_.back().run);
  heap_.pop_back();
}

const TimedRecord* TimeOrder::pop() {
  // By now a batch has a share in its chunk, and will give up the pages outside the replay.
  if (spent_) [[unlikely]] {
    spent_.reset();
  }
  while (heap_.empty() || heap_.front().time > released_until_) {
    if (rounds_.empty()) return nullptr;
    merge_next_round();
  }
  Head& first = heap_.front();
  current_ = first.run.get();
  const TimedRecord* record = first.next++;
  if (record == &current_->records.back()) {
    retire_first();
  } else {
    constexpr std::ptrdiff_t kLookAhead = 16;
    prefetch_at(record + std::min(kLookAhead, &current_->records.back() - record));
    first.time = first.next->time;
    sink_first();
  }
  return record;
}

void TimeOrder::sink_first() {
  for (std::size_t at = 0, child = 1; child < heap_.size(); at = child, child = 2 * at + 1) {
    if (child + 1 < heap_.size() && is_later(heap_[child], heap_[child + 1])) ++child;
    if (!is_later(heap_[at], heap_[child])) break;
    std::swap(heap_[at], heap_[child]);
  }
}

}  // namespace perfsym::core
