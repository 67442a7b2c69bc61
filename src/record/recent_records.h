#pragma once

#include <atomic>
#include <deque>
#include <map>
#include <mutex>

#include "recording/recording_files.h"

namespace perfsym::core {

/// Keeps the last seconds of what perfsym's own recorder writes, with all that their samples need. Safe on any thread.
class RecentRecords {
 public:
  explicit RecentRecords(std::uint64_t span) : span_(span) {}

  /// Any part of the stream, in order.
  void add(Bytes bytes);
  /// While it is held, it keeps the samples that it has, and takes no others.
  void hold(bool is_held) { is_held_ = is_held; }
  /// As a whole recording, up to `now`.
  [[nodiscard]] std::shared_ptr<RecordSource> recording(std::uint64_t now);

 private:
  struct Task {
    std::string records;  ///< Of a process also its mappings.
    std::int32_t parent = 0;
    std::size_t dependants = 0;  ///< The tasks that have their mappings or their name from it.
    std::uint64_t end = UINT64_MAX;
  };

  void add_record(Bytes record);
  void drop_old(std::uint64_t now);

  std::uint64_t span_;
  std::atomic<bool> is_held_ = false;
  std::mutex mutex_;
  std::string unread_;
  std::string header_;
  std::map<std::int32_t, Task> tasks_;
  std::deque<std::pair<std::uint64_t, std::shared_ptr<const std::string>>> samples_;  ///< With their times.
  std::size_t sample_bytes_ = 0;
};

}  // namespace perfsym::core
