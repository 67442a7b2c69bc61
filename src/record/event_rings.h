#pragma once

#include <map>

#include "record/record_writer.h"
#include "recording/record.h"

namespace perfsym::core {

/// Events that are opened with `perf_event_open`, and the buffer of each CPU that the kernel fills with their records.
class EventRings {
 public:
  /// The errno with which the kernel refuses this process any such event, or 0.
  static int refusal(bool includes_kernel);
  static bool gives_build_ids();

  /// Fits the events to what this user may record, and adds one. Throws Error.
  EventRings(std::vector<EventSpec>& events, bool wants_switches);

  /// With the tasks that it goes on to start; -1 is the whole machine. False if it has gone. Throws Error.
  bool follow(std::int32_t tid, bool starts_at_exec);
  void stop();
  /// Pauses or resumes the events with these indexes.
  void turn(std::size_t first_event, std::size_t end, bool is_on);

  /// Copies the records that have come, with only the live part of each dump, unless `keeps` rejects them.
  void drain(std::string& bytes, const std::function<bool(const Record&)>& keeps);
  /// They become readable when a buffer needs draining.
  [[nodiscard]] std::vector<int> descriptors() const;
  /// Whether all tasks have gone.
  [[nodiscard]] bool has_ended() const;
  /// All that the first event has counted.
  [[nodiscard]] std::uint64_t count() const;

 private:
  struct Unmap {
    void operator()(perf_event_mmap_page* page) const;
    std::size_t size;
  };
  struct Ring {
    int cpu = 0;
    int descriptor = -1;
    std::unique_ptr<perf_event_mmap_page, Unmap> page;
  };

  void choose_size(std::size_t most);
  void copy_record(Bytes stored, std::string& bytes, const std::function<bool(const Record&)>& keeps);

  std::vector<EventSpec> events_;
  std::vector<Event> layouts_;
  std::vector<Ring> rings_;
  std::size_t ring_size_ = 0;
  std::vector<std::pair<std::size_t, File>> files_;  ///< With the index of its event.
  std::vector<int> first_events_;
  std::map<std::uint64_t, std::size_t> event_of_id_;
  std::vector<std::byte> joined_;
};

}  // namespace perfsym::core
