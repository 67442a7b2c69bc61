#include "recording/stream_source.h"

#include "base/limits.h"

namespace perfsym::core {
namespace {

constexpr std::size_t kBufferSize = std::size_t{2} << 20;

class Buffer : public Chunk {
 public:
  Buffer(std::shared_ptr<BufferPool> pool, std::size_t size) : pool_(std::move(pool)), memory_(pool_->take(size)) {
    start = memory_.bytes().data();
  }
  ~Buffer() override { pool_->give_back(std::move(memory_)); }

  void evict() const override { memory_.evict(memory_.bytes()); }
  std::span<std::byte> writable() { return memory_.writable(); }

 private:
  std::shared_ptr<BufferPool> pool_;
  Blob memory_;
};

}  // namespace

Blob BufferPool::take(std::size_t size) {
  const std::lock_guard lock(mutex_);
  const auto fitting =
      std::find_if(idle_.rbegin(), idle_.rend(), [&](const Blob& idle) { return idle.bytes().size() >= size; });
  if (fitting != idle_.rend()) {
    Blob buffer = std::move(*fitting);
    idle_.erase(std::next(fitting).base());
    return buffer;
  }
  if (in_memory_ + size <= limits::kOrderingBuffer) {
    in_memory_ += size;
    return Blob::allocate(size);
  }
  if (scratch_.descriptor() < 0) scratch_ = File::scratch();
  scratch_size_ += size;
  return Blob::in_scratch_file(scratch_, scratch_size_ - size, size);
}

void BufferPool::give_back(Blob buffer) {
  buffer.evict(buffer.bytes());
  const std::lock_guard lock(mutex_);
  idle_.push_back(std::move(buffer));
}

bool StreamSource::extend(Bytes& unread, std::size_t wanted) {
  while (unread.size() < wanted) {
    if (free_.empty()) move_to_new_buffer(unread);
    const std::size_t got = reader_(free_);
    if (got == 0) return false;
    unread = {free_.data() - unread.size(), unread.size() + got};
    free_ = free_.subspan(got);
    position_ += got;
  }
  return true;
}

void StreamSource::move_to_new_buffer(Bytes& unread) {
  // Sizes follow the bytes that have really come, not those that a header promises.
  auto buffer = std::make_shared<Buffer>(pool_, std::max(kBufferSize, std::bit_ceil(2 * unread.size())));
  buffer->offset = position_ - unread.size();
  buffer->where = where_;
  std::ranges::copy(unread, buffer->writable().begin());
  free_ = buffer->writable().subspan(unread.size());
  unread = buffer->writable().first(unread.size());
  chunk_ = std::move(buffer);
}

}  // namespace perfsym::core
