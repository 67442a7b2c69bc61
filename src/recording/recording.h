#pragma once

#include <atomic>
#include <deque>
#include <functional>

#include "recording/file_header.h"
#include "recording/metadata_records.h"
#include "recording/recording_files.h"
#include "recording/records_ahead.h"
#include "recording/time_order.h"
#include "recording/window_scanner.h"

namespace perfsym::core {

/// A perf.data in any of its forms, read once in time order.
class Recording {
 public:
  /// Reads the metadata. Throws Error if this is no recording, or if its start is too damaged to go on.
  Recording(RecordingFiles files, FileAccess access, bool inflates_ahead = false);
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;

  [[nodiscard]] const std::string& name() const { return files_.name; }
  [[nodiscard]] const RecordingFiles& files() const { return files_; }
  [[nodiscard]] const Metadata& metadata() const { return metadata_; }
  /// For what outlives the recording.
  [[nodiscard]] std::shared_ptr<const Metadata> shared_metadata() const { return shared_metadata_; }

  /// Gives the metadata the times of the first and the last sample, by a pass of its own if the header lacks them.
  /// Without samples, other records count. Call it before `next`, and not for a stream in pipe mode.
  void find_sample_times(FileAccess access);

  /// By a pass of its own, and not for a stream in pipe mode.
  [[nodiscard]] std::uint64_t time_of_last_record() const;
  /// Whether the kernel's part of any sample has such an address, by a pass of its own. False for a stream in pipe
  /// mode. Safe on any thread.
  [[nodiscard]] bool has_kernel_address(const std::function<bool(std::uint64_t)>& is_wanted) const;

  /// False at the end. Damage ends the records or skips one, and is noted in `damage`.
  bool next(Record& record);
  /// Holds the last record. The reference is valid until the next call of `next`.
  [[nodiscard]] const ChunkRef& chunk() const { return *chunk_; }

  /// Does some of the work of later calls of `next`, and may be called during them. False if there is none for now.
  bool scan_ahead_aside() const {
    WindowScanner* scanner = present_scanner_;
    return scanner != nullptr && scanner->scan_next();
  }
  /// For the last record.
  void note_corruption(const Record& record, const std::exception& error) {
    damage_.note_corruption(chunk()->describe(record.header()), error.what());
  }
  Damage& damage() { return damage_; }
  [[nodiscard]] const Damage& damage() const { return damage_; }
  /// Whether a thread is inflating its records, or will be.
  [[nodiscard]] bool has_own_thread() const { return !parts_.empty() && parts_.front().records->has_thread(); }
  /// Of its files; 0 for a stream.
  [[nodiscard]] std::uint64_t size() const { return total_size_; }
  /// From 0 to 1; 0 for a stream, whose size is unknown.
  [[nodiscard]] double progress() const;

 private:
  struct Part {
    std::unique_ptr<RecordsAhead> records;
    std::uint64_t size = 0;
    DataEnd end = DataEnd::as_declared;
    std::shared_ptr<MappedFile> mapped;
    WindowScanner* scanner = nullptr;
  };
  struct UntimedRecord {
    Record record;
    ChunkRef chunk;
  };

  /// What `scan_ahead` has come to, and left for `scan`.
  enum class Ahead : std::uint8_t { nothing, record, end_of_part };

  /// By a pass of its own. False for a stream in pipe mode.
  bool any_record(FileAccess access, const std::function<bool(const Record&)>& is_wanted) const;
  void open_parts(FileAccess access);
  void add_further_part(const RecordingPart& part, FileAccess access);
  void add_file_part(const File& file, std::uint64_t offset, std::uint64_t size, DataEnd end, FileAccess access);
  void add_part(std::unique_ptr<ChunkSource> source, std::uint64_t size, DataEnd end, const std::string& where);
  /// Reads one record ahead, and returns its type; 0 at the end.
  std::uint32_t scan();
  /// Queues many records at once, if the part's scanner has found those that come next.
  bool take_stretch();
  /// Without a scanner, reads a little of later rounds while this one is handed out, so that no call of `next` holds up
  /// the other workers for long. It stops at the first record without a time, so the order is as it would be without
  /// it.
  void scan_ahead(std::size_t count);
  /// Into `scanned_`. False at the end of the part, or where the next record cannot be found.
  bool read_record();
  /// False if the record has no time, and does not end a round.
  bool queue_by_time(Record& record, const ChunkRef& chunk);
  void note_scanned(std::uint64_t size, const ChunkRef& chunk);
  void sort_in_untimed(Record& record, const ChunkRef& chunk);
  void end_part(const std::string& failure);
  void count(const Record& record);

  RecordingFiles files_;
  bool inflates_ahead_;
  std::shared_ptr<Metadata> shared_metadata_ = std::make_shared<Metadata>();
  Metadata& metadata_ = *shared_metadata_;
  MetadataRecords metadata_records_{metadata_};
  Damage damage_;
  std::deque<std::string> position_texts_;
  std::shared_ptr<BufferPool> buffers_ = std::make_shared<BufferPool>();
  std::deque<Part> parts_;
  std::optional<EventTable> first_events_;  ///< For the scanners, as later records may add to the table.
  std::deque<WindowScanner> scanners_;
  std::atomic<WindowScanner*> present_scanner_ = nullptr;
  TimeOrder order_;
  std::deque<UntimedRecord> untimed_;
  ChunkRef untimed_chunk_;
  const ChunkRef* chunk_ = nullptr;
  Record scanned_;
  Ahead ahead_ = Ahead::nothing;
  std::string scan_failure_;
  ChunkRef scanned_chunk_;
  std::uint64_t handed_out_ = 0;
  std::uint64_t scanned_in_round_ = 0;
  std::uint64_t latest_time_ = 0;
  std::uint64_t total_size_ = 0;
  std::uint64_t finished_size_ = 0;
  std::uint64_t scanned_bytes_ = 0;
  std::uint64_t delivered_bytes_ = 0;
};

}  // namespace perfsym::core
