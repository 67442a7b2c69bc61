#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "base/blob.h"

namespace perfsym::core {

/// Keeps the disk busy with a mapped file while the workers compute. Its thread starts only once this process is seen
/// to read from a disk, and it fills the page cache, not this process's memory. Safe on any thread.
class DiskReader {
 public:
  explicit DiskReader(const Blob& file) : file_(file) {}

  /// All before `offset` has been read.
  void follow(std::uint64_t offset);
  /// Ends the thread for good.
  void stop();

 private:
  /// By this process, from any disk.
  static std::uint64_t bytes_read();
  void run(const std::stop_token& token);

  const Blob& file_;
  std::mutex mutex_;
  std::uint64_t bytes_read_ = bytes_read();
  std::condition_variable_any moved_;
  std::uint64_t offset_ = 0;
  std::jthread thread_;
};

}  // namespace perfsym::core
