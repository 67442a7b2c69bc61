#pragma once

#include <condition_variable>
#include <deque>
#include <thread>

#include "recording/record_stream.h"

namespace perfsym::core {

/// A RecordStream that, from its first compressed record on, may be read and inflated by a thread of its own.
class RecordsAhead {
 public:
  /// A stream whose reading can block must not get a thread, as that could not be stopped.
  RecordsAhead(std::unique_ptr<RecordStream> stream, bool may_start_thread)
      : stream_(std::move(stream)), may_start_(may_start_thread) {}

  /// As those of the stream.
  bool next(Record& record) {
    if (thread_.joinable()) [[unlikely]] {
      return take(record);
    }
    if (!may_start_ || !stream_->is_compressed()) [[likely]] {
      return stream_->next(record);
    }
    return start(record);
  }
  [[nodiscard]] const ChunkRef& chunk() const { return is_ahead_ ? group_.chunk : stream_->chunk(); }
  [[nodiscard]] std::uint64_t offset() const { return is_ahead_ ? group_.offset : stream_->offset(); }
  [[nodiscard]] bool has_thread() const { return thread_.joinable() || (may_start_ && stream_->is_compressed()); }
  /// Null from the first compressed record on.
  RecordSplitter* plain_records() {
    return thread_.joinable() || stream_->is_compressed() ? nullptr : &stream_->stored();
  }
  /// Once `next` has failed.
  [[nodiscard]] const RecordStream& ended() const { return *stream_; }

 private:
  /// Records in one chunk. The last group has none.
  struct Group {
    ChunkRef chunk;
    std::uint64_t offset = 0;
    std::vector<Record> records;
    std::exception_ptr failure;
  };

  bool start(Record& record);
  bool take(Record& record);
  void read_ahead(const std::stop_token& token);
  /// False if the thread is to stop.
  bool hand_over(std::deque<Group>& groups, const std::stop_token& token);

  std::unique_ptr<RecordStream> stream_;
  bool may_start_;
  bool is_ahead_ = false;
  Group group_;
  std::size_t next_ = 0;
  std::deque<Group> taken_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<std::deque<Group>> ready_;
  std::jthread thread_;
};

}  // namespace perfsym::core
