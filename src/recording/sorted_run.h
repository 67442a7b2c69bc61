#pragma once

#include <algorithm>
#include <vector>

#include "recording/event.h"
#include "recording/record.h"

namespace perfsym::core {

/// All that the replay needs of most records. It runs on one thread at a time, and would wait for their memory.
struct TimedRecord {
  explicit TimedRecord(const Record& record)
      : time(record.time),
        body(record.body.data()),
        pid(record.pid),
        tid(record.tid),
        type(static_cast<std::uint16_t>(record.type)),
        misc(record.misc),
        body_size(static_cast<std::uint16_t>(record.body.size())),
        event(static_cast<std::uint16_t>(record.event->index)) {}

  std::uint64_t time;
  const std::byte* body;
  std::int32_t pid;
  std::int32_t tid;
  std::uint16_t type;
  std::uint16_t misc;
  std::uint16_t body_size;
  std::uint16_t event;
};
static_assert(limits::kEvents - 1 <= UINT16_MAX);

/// Records of one chunk by their times, and those of equal time in the order they came.
using SortedRun = std::vector<TimedRecord>;

/// False if the record, which is identified, should start another run.
inline bool extend_run(SortedRun& run, const Record& record) {
  constexpr std::size_t kShortest = 256;  // records in no order would otherwise each make a run
  constexpr std::size_t kLongest = 2048;  // the memory of longer ones comes from the system each time
  if (run.size() == kLongest) return false;
  if (run.empty() || run.back().time <= record.time) [[likely]] {
    run.emplace_back(record);
    return true;
  }
  if (run.size() >= kShortest) return false;
  run.emplace(std::ranges::upper_bound(run, record.time, {}, &TimedRecord::time), record);
  return true;
}

}  // namespace perfsym::core
