#pragma once

#include <atomic>
#include <optional>

#include "recording/event_table.h"
#include "recording/mapped_source.h"
#include "recording/sorted_run.h"

namespace perfsym::core {

/// Consecutive records of the kernel that all have a time.
struct Stretch {
  Bytes bytes;
  SortedRun records;
};

/// Lets any thread find and sort the records of a mapped file, a window at a time. Only the record before it tells
/// where a window's first one starts, so that is guessed. A stretch is used only if the reader arrives at its very
/// start, so a wrong guess costs time and changes nothing.
class WindowScanner {
 public:
  /// `events` must not change.
  WindowScanner(std::shared_ptr<MappedFile> file, const EventTable& events, std::endian order);

  /// Scans the next window that nobody has. False if that is too far ahead of the reader. Safe on any thread.
  bool scan_next();
  /// For the reader, whose position only rises: the stretch that starts there.
  std::optional<Stretch> take(const std::byte* position);

 private:
  struct Window {
    std::atomic<bool> is_scanned = false;
    std::vector<Stretch> stretches;  ///< The first one last.
  };

  void scan(std::size_t index);
  [[nodiscard]] std::size_t guess_first_record(Bytes window) const;
  /// 0 unless these bytes look like the start of several records.
  [[nodiscard]] std::uint64_t time_of_likely_record(Bytes bytes) const;

  std::shared_ptr<MappedFile> file_;
  const EventTable& events_;
  std::endian order_;
  std::vector<Window> windows_;
  std::atomic<std::size_t> reached_ = 0;
  std::atomic<std::size_t> claimed_ = 0;
};

}  // namespace perfsym::core
