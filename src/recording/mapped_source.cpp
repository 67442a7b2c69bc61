#include "recording/mapped_source.h"

#include <atomic>

#include "base/address.h"
#include "recording/disk_reader.h"

namespace perfsym::core {
namespace {

// The kernel maps a file's cached pages in blocks of up to this size, so only whole blocks stay evicted.
constexpr std::uint64_t kWindowSize = std::uint64_t{2} << 20;

}  // namespace

struct MappedSource::Content {
  Blob file;
  std::atomic<std::uint64_t> fetched_until = 0;
  DiskReader disk{file};
};

class MappedSource::Window : public Chunk {
 public:
  Window(std::shared_ptr<Content> content, Bytes bytes) : content_(std::move(content)), size_(bytes.size()) {
    start = bytes.data();
    offset = static_cast<std::uint64_t>(start - content_->file.bytes().data());
  }
  ~Window() override { release_pages(); }

  void evict() const override { release_pages(); }

  void fetch_following() const override {
    const std::uint64_t end = offset + size_ + kWindowSize;
    std::uint64_t done = content_->fetched_until;
    if (done >= end || !content_->fetched_until.compare_exchange_strong(done, end)) return;
    content_->disk.follow(end);
    const std::uint64_t first = std::max(done, offset + size_);
    content_->file.fetch(clamped(content_->file.bytes(), first, end - first));
  }

 private:
  void release_pages() const {
    const std::uint64_t first = offset / kWindowSize * kWindowSize;
    content_->file.evict(clamped(content_->file.bytes(), first, offset + size_ - first));
  }

  std::shared_ptr<Content> content_;
  std::uint64_t size_;
};

MappedSource::MappedSource(Blob file, std::uint64_t offset, std::uint64_t size, std::string_view where)
    : content_(std::make_shared<Content>()), beyond_(clamped(file.bytes(), offset, size)), where_(where) {
  content_->file = std::move(file);
  content_->file.expect_whole_read();
}

MappedSource::~MappedSource() { content_->disk.stop(); }

bool MappedSource::extend(Bytes& unread, std::size_t wanted) {
  if (beyond_.empty()) return false;
  const auto position = static_cast<std::uint64_t>(beyond_.data() - content_->file.bytes().data());
  const std::uint64_t end = align_up(position + wanted - unread.size(), kWindowSize);
  const Bytes added = clamped(beyond_, 0, end - position);
  unread = {added.data() - unread.size(), unread.size() + added.size()};
  beyond_ = beyond_.subspan(added.size());
  auto window = std::make_shared<Window>(content_, unread);
  window->where = where_;
  chunk_ = std::move(window);
  return unread.size() >= wanted;
}

}  // namespace perfsym::core
