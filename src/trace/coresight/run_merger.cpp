#include "trace/coresight/run_merger.h"

namespace perfsym::core {

void RunMerger::add(TracedRun run) {
  Queue& queue = queues_[has_timestamps_ ? run.cpu : 0];
  queue.runs.emplace_back(queue.last_timestamp, std::move(run));
  ++queue.undated;
  ++size_;
}

void RunMerger::date(std::int32_t cpu, std::uint64_t timestamp, std::optional<std::uint64_t> time) {
  Queue& queue = queues_[cpu];
  for (; queue.undated > 0; --queue.undated) {
    auto& [key, run] = queue.runs[queue.runs.size() - queue.undated];
    key = timestamp;
    run.time = time.value_or(run.time);
  }
  queue.last_timestamp = timestamp;
}

void RunMerger::close(std::int32_t cpu) { queues_[cpu].undated = 0; }

bool RunMerger::next(TracedRun& run, bool is_final) {
  constexpr std::size_t kMostHeld = std::size_t{1} << 19U;
  if (size_ == 0 || (has_timestamps_ && !is_final && size_ < kMostHeld)) return false;
  Queue* earliest = nullptr;
  for (auto& [cpu, queue] : queues_) {
    if (!queue.runs.empty() && (earliest == nullptr || queue.runs.front().first < earliest->runs.front().first))
      earliest = &queue;
  }
  if (earliest == nullptr) return false;
  run = std::move(earliest->runs.front().second);
  earliest->runs.pop_front();
  earliest->undated = std::min(earliest->undated, earliest->runs.size());
  --size_;
  return true;
}

}  // namespace perfsym::core
