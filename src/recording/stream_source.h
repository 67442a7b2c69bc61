#pragma once

#include <functional>
#include <mutex>
#include <vector>

#include "base/blob.h"
#include "recording/chunk.h"

namespace perfsym::core {

/// Lends buffers for records that wait for their turn. Past a budget they lie in a scratch file, so a recording that
/// has to be read whole before it can be ordered still needs little memory.
class BufferPool {
 public:
  Blob take(std::size_t size);
  void give_back(Blob buffer);

 private:
  std::mutex mutex_;
  std::vector<Blob> idle_;
  std::uint64_t in_memory_ = 0;
  File scratch_;
  std::uint64_t scratch_size_ = 0;
};

/// Copies a pipe, inflated data or a file that must not be mapped into buffers.
class StreamSource : public ChunkSource {
 public:
  /// Returns how much of the buffer it filled: 0 if it has nothing, for now or for good.
  using Reader = std::function<std::size_t(std::span<std::byte>)>;

  /// `offset` is the position of the first byte. `where` must outlive the chunks.
  StreamSource(Reader reader, std::shared_ptr<BufferPool> pool, std::uint64_t offset, std::string_view where)
      : reader_(std::move(reader)), pool_(std::move(pool)), position_(offset), where_(where) {}

  bool extend(Bytes& unread, std::size_t wanted) override;

 private:
  void move_to_new_buffer(Bytes& unread);

  Reader reader_;
  std::shared_ptr<BufferPool> pool_;
  std::uint64_t position_;
  std::string_view where_;
  std::span<std::byte> free_;  ///< Follows the unread bytes.
};

}  // namespace perfsym::core
