#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "recording/chunk.h"

namespace perfsym::core {

/// Puts records in time order, and those of equal time in the order they came. perf dumps one CPU's ring after
/// another, so they arrive in sorted runs, which this merges.
class TimeOrder {
 public:
  struct Entry {
    std::uint64_t time;
    const std::byte* record;
  };

  void push(Entry entry, const ChunkRef& chunk) {
    if (!open_ || open_->chunk != chunk || open_->entries.size() == kLongestRun) {
      start_run(chunk);
    } else if (entry.time < open_->entries.back().time) {
      if (open_->entries.size() < kShortestRun) return insert_early(entry);
      start_run(chunk);
    }
    Entry& added = open_->entries.emplace_back();
    added.time = entry.time;
    added.record = entry.record;
  }

  /// Every ring has been dumped once more. Only what is older than the round before is certain to be complete.
  void finish_round();
  void finish();

  /// The next record that is certain to be next, or null. It and `chunk` are valid until the next call.
  const Entry* pop();
  [[nodiscard]] const ChunkRef& chunk() const { return current_->chunk; }

 private:
  struct Run {
    ChunkRef chunk;
    std::vector<Entry> entries;
    std::size_t next = 0;
  };
  struct Head {
    std::uint64_t time;
    std::uint64_t sequence;
    std::unique_ptr<Run> run;
  };

  struct Round {
    std::vector<Head> runs;
    std::uint64_t releases_until;
  };

  static constexpr std::size_t kShortestRun = 256;  ///< Records in no order would otherwise each make a run.
  static constexpr std::size_t kLongestRun = 4096;  ///< Growing longer ones costs page faults.

  static bool is_later(const Head& a, const Head& b) {
    return a.time != b.time ? a.time > b.time : a.sequence > b.sequence;
  }
  void start_run(const ChunkRef& chunk);
  void insert_early(Entry entry);
  void close_run();
  void merge_next_round();
  void retire_first();
  void sink_first();

  std::unique_ptr<Run> open_;
  std::vector<Head> unfinished_;
  std::deque<Round> rounds_;  ///< They are merged one at a time, so reading ahead changes no order.
  std::vector<Head> heap_;
  std::unique_ptr<Run> spent_;
  std::vector<std::unique_ptr<Run>> spare_;  ///< They keep their memory.
  const Run* current_ = nullptr;
  std::uint64_t runs_ = 0;
  std::uint64_t latest_ = 0;
  std::uint64_t latest_of_last_round_ = 0;
  std::uint64_t released_until_ = 0;
};

}  // namespace perfsym::core
