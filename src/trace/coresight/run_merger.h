#pragma once

#include <deque>
#include <map>

#include "trace/traced_run.h"

namespace perfsym::core {

/// Merges the runs of several CPUs by their timestamps, as far as a bounded memory allows.
class RunMerger {
 public:
  /// Without timestamps, runs stay in the order in which they are added.
  explicit RunMerger(bool has_timestamps) : has_timestamps_(has_timestamps) {}

  void add(TracedRun run);
  /// A timestamp comes after the runs that it dates. `time` is that moment on the recording's clock, if it is known.
  void date(std::int32_t cpu, std::uint64_t timestamp, std::optional<std::uint64_t> time);
  /// No timestamp will come for the runs that lack one.
  void close(std::int32_t cpu);

  /// Unless `is_final`, runs are held back while there is room, as another CPU's earlier ones may still come.
  bool next(TracedRun& run, bool is_final);

 private:
  struct Queue {
    std::deque<std::pair<std::uint64_t, TracedRun>> runs;
    std::size_t undated = 0;
    std::uint64_t last_timestamp = 0;
  };

  bool has_timestamps_;
  std::map<std::int32_t, Queue> queues_;
  std::size_t size_ = 0;
};

}  // namespace perfsym::core
