#include "record/recent_records.h"

#include <utility>

#include "base/limits.h"
#include "base/one_of.h"
#include "recording/perf_abi.h"

namespace perfsym::core {

void RecentRecords::add(Bytes bytes) {
  constexpr std::size_t kPipeHeader = 16;
  const std::lock_guard lock(mutex_);
  Bytes rest = as_bytes(unread_ += as_text(bytes));
  if (header_.empty() && rest.size() >= kPipeHeader)
    header_ = as_text(std::exchange(rest, rest.subspan(kPipeHeader)).first(kPipeHeader));
  while (!header_.empty() && rest.size() >= abi::kRecordHeaderSize && rest.size() >= load<std::uint16_t>(&rest[6])) {
    const std::size_t size = load<std::uint16_t>(&rest[6]);
    add_record(std::exchange(rest, rest.subspan(size)).first(size));
  }
  unread_.erase(0, unread_.size() - rest.size());
}

void RecentRecords::add_record(Bytes record) {
  const auto type = load<std::uint32_t>(record.data());
  const auto id = [&](std::size_t index) {
    return static_cast<std::int32_t>(load<std::uint32_t>(&record[8 + 4 * index]));
  };
  if (type == abi::kFinishedRound) return;
  if (type >= abi::kFirstToolRecord || is_one_of(type, PERF_RECORD_KSYMBOL, PERF_RECORD_MMAP)) {
    header_ += as_text(record);
    return;
  }
  const auto time = load<std::uint64_t>(&record[type == PERF_RECORD_SAMPLE ? 32 : record.size() - 24]);
  if (!is_one_of(type, PERF_RECORD_MMAP2, PERF_RECORD_COMM, PERF_RECORD_FORK, PERF_RECORD_EXIT)) {
    if (is_held_) return;
    sample_bytes_ += samples_.emplace_back(time, std::make_shared<std::string>(as_text(record))).second->size();
    return drop_old(time);
  }
  Task& task = tasks_[id(type == PERF_RECORD_MMAP2 ? 0 : type == PERF_RECORD_COMM ? 1 : 2)];
  task.records += as_text(record);
  if (type == PERF_RECORD_EXIT) task.end = time;
  if (type == PERF_RECORD_FORK && task.parent == 0) ++tasks_[task.parent = id(1)].dependants;
  if (type == PERF_RECORD_FORK || (type == PERF_RECORD_COMM && time > task.end)) task.end = UINT64_MAX;
}

void RecentRecords::drop_old(std::uint64_t now) {
  constexpr std::size_t kMostBytes = 24 * limits::kMebibyte;
  for (; !samples_.empty() && (samples_.front().first + span_ < now || sample_bytes_ > kMostBytes);
       samples_.pop_front())
    sample_bytes_ -= samples_.front().second->size();
}

std::shared_ptr<RecordSource> RecentRecords::recording(std::uint64_t now) {
  const std::lock_guard lock(mutex_);
  drop_old(now);
  std::erase_if(tasks_, [&](const auto& entry) {
    const bool is_over = entry.second.dependants == 0 && entry.second.end < now - std::min(now, span_);
    if (const auto parent = tasks_.find(entry.second.parent); is_over && parent != tasks_.end())
      --parent->second.dependants;
    return is_over;
  });
  std::string bytes = header_;
  for (const auto& [tid, task] : tasks_) bytes += task.records;
  // The samples are shared, as a copy each second would double the memory and fragment the heap.
  auto source = std::make_shared<StoredRecords>(std::move(bytes));
  for (const auto& [time, record] : samples_) source->add(record);
  return source;
}

}  // namespace perfsym::core
