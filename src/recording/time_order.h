#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "recording/chunk.h"
#include "recording/sorted_run.h"

namespace perfsym::core {

/// Puts records in time order, and those of equal time in the order they came. perf dumps one CPU's ring after
/// another, so they arrive in sorted runs, which this merges.
class TimeOrder {
 public:
  void push(const Record& record, const ChunkRef& chunk) {
    if (open_.chunk != chunk || !extend_run(open_.records, record)) push({TimedRecord(record)}, chunk);
  }
  void push(SortedRun records, const ChunkRef& chunk);
  /// Every ring has been dumped once more. Only what is older than the round before is certain to be complete.
  void finish_round();
  void finish();

  /// The next record that is certain to be next, or null. It and `chunk` are valid until the next call.
  const TimedRecord* pop();
  [[nodiscard]] const ChunkRef& chunk() const { return current_->chunk; }

 private:
  struct Run {
    ChunkRef chunk;
    SortedRun records;
    std::uint64_t sequence = 0;
    const TimedRecord* next = nullptr;
  };
  struct Head {
    std::uint64_t time;
    std::unique_ptr<Run> run;
  };
  struct Round {
    std::vector<Head> runs;
    std::uint64_t releases_until;
  };

  static bool is_later(const Head& a, const Head& b) {
    return a.time != b.time ? a.time > b.time : a.run->sequence > b.run->sequence;
  }
  void close_run();
  void merge_next_round();
  void retire_first();
  /// Moves the first run to its place, now that this is its time.
  void sink_first(std::uint64_t time);

  Run open_;
  std::vector<Head> unfinished_;
  std::deque<Round> rounds_;  ///< They are merged one at a time, so reading ahead changes no order.
  std::vector<Head> heap_;
  std::unique_ptr<Run> spent_;
  Run* current_ = nullptr;
  std::uint64_t runs_ = 0;
  std::uint64_t latest_ = 0;
  std::uint64_t latest_of_last_round_ = 0;
  std::uint64_t released_until_ = 0;
};

}  // namespace perfsym::core
