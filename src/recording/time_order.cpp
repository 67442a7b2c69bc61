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
  open_.next = open_.records.data();
  unfinished_.push_back({open_.next->time, std::make_unique<Run>(std::exchange(open_, {}))});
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
  current_ = heap_.front().run.get();
  const TimedRecord* record = current_->next++;
  const std::ptrdiff_t left = &current_->records.back() - record;
  if (left == 0) {
    retire_first();
    return record;
  }
  if (constexpr std::ptrdiff_t kAhead = 16; left > kAhead) {
    prefetch_at(record + kAhead);
    // The replay reads all but samples.
    if (const TimedRecord& later = record[kAhead / 2]; later.type != PERF_RECORD_SAMPLE)
      prefetch({later.body, later.body_size});
  }
  sink_first(record[1].time);
  return record;
}

void TimeOrder::sink_first(std::uint64_t time) {
  Head sinking{time, std::move(heap_.front().run)};
  std::size_t at = 0;
  for (std::size_t child = 1; child < heap_.size(); at = child, child = 2 * at + 1) {
    if (child + 1 < heap_.size() && is_later(heap_[child], heap_[child + 1])) ++child;
    if (!is_later(sinking, heap_[child])) break;
    heap_[at].time = heap_[child].time;
    heap_[at].run.swap(heap_[child].run);
  }
  heap_[at].time = time;
  heap_[at].run.swap(sinking.run);
}

}  // namespace perfsym::core
