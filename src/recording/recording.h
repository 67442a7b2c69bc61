#pragma once

#include <atomic>
#include <deque>

#include "recording/file_header.h"
#include "recording/metadata_records.h"
#include "recording/record_stream.h"
#include "recording/recording_files.h"
#include "recording/time_order.h"

namespace perfsym::core {

/// A perf.data in any of its forms, read once in time order.
class Recording {
 public:
  /// Reads the metadata. Throws Error if this is no recording, or if its start is too damaged to go on.
  Recording(RecordingFiles files, FileAccess access);
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;

  [[nodiscard]] const std::string& name() const { return files_.name; }
  [[nodiscard]] const RecordingFiles& files() const { return files_; }
  [[nodiscard]] const Metadata& metadata() const { return metadata_; }
  /// For events whose samples are made, not recorded.
  const Event& add_event(Event event);
  /// The recorded ones that are known so far, then the made ones. Not while another thread calls `next`.
  [[nodiscard]] std::vector<const Event*> events() const;

  /// False at the end. Damage ends the records or skips one, and is noted in `damage`.
  bool next(Record& record);
  /// Holds the last record. The reference is valid until the next call of `next`.
  [[nodiscard]] const ChunkRef& chunk() const { return *chunk_; }

  Damage& damage() { return damage_; }
  [[nodiscard]] const Damage& damage() const { return damage_; }
  /// From 0 to 1; 0 for a stream, whose size is unknown.
  [[nodiscard]] double progress() const;

 private:
  struct Part {
    std::unique_ptr<RecordStream> records;
    std::uint64_t size = 0;
    DataEnd end = DataEnd::as_declared;
  };
  struct UntimedRecord {
    Record record;
    ChunkRef chunk;
  };

  void open_parts(FileAccess access);
  void add_file_part(const File& file, std::uint64_t offset, std::uint64_t size, DataEnd end, FileAccess access);
  void add_part(std::unique_ptr<ChunkSource> source, std::uint64_t size, DataEnd end, const std::string& where);
  /// Reads one record ahead, and returns its type; 0 at the end.
  std::uint32_t scan();
  void sort_in(Record& record, const ChunkRef& chunk);
  void end_part(const char* failure);
  void count(const Record& record);

  RecordingFiles files_;
  Metadata metadata_;
  MetadataRecords metadata_records_{metadata_};
  std::deque<Event> made_events_;
  Damage damage_;
  std::deque<std::string> position_texts_;
  std::shared_ptr<BufferPool> buffers_ = std::make_shared<BufferPool>();
  std::deque<Part> parts_;
  TimeOrder order_;
  std::deque<UntimedRecord> untimed_;
  ChunkRef untimed_chunk_;
  const ChunkRef* chunk_ = nullptr;
  ChunkRef scanned_chunk_;
  std::uint64_t scanned_in_round_ = 0;
  std::uint64_t latest_time_ = 0;
  std::uint64_t total_size_ = 0;
  std::uint64_t finished_size_ = 0;
  std::uint64_t scanned_bytes_ = 0;
  std::uint64_t delivered_bytes_ = 0;
};

}  // namespace perfsym::core
