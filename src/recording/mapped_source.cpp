#include "recording/mapped_source.h"

#include "base/address.h"

namespace perfsym::core {
namespace {

// The kernel maps a file's cached pages in blocks of up to this size, so only whole blocks stay evicted.
constexpr std::uint64_t kWindowSize = std::uint64_t{2} << 20;

class Window : public Chunk {
 public:
  Window(std::shared_ptr<const Blob> file, Bytes bytes) : file_(std::move(file)), size_(bytes.size()) {
    start = bytes.data();
    offset = static_cast<std::uint64_t>(start - file_->bytes().data());
  }
  ~Window() override { release_pages(); }

  void evict() const override { release_pages(); }

 private:
  void release_pages() const {
    const std::uint64_t first = offset / kWindowSize * kWindowSize;
    file_->evict(clamped(file_->bytes(), first, offset + size_ - first));
  }

  std::shared_ptr<const Blob> file_;
  std::uint64_t size_;
};

}  // namespace

MappedSource::MappedSource(std::shared_ptr<const Blob> file, std::uint64_t offset, std::uint64_t size,
                           std::string_view where)
    : file_(std::move(file)), beyond_(clamped(file_->bytes(), offset, size)), where_(where) {}

bool MappedSource::extend(Bytes& unread, std::size_t wanted) {
  if (beyond_.empty()) return false;
  const auto position = static_cast<std::uint64_t>(beyond_.data() - file_->bytes().data());
  const std::uint64_t end = align_up(position + wanted - unread.size(), kWindowSize);
  const Bytes added = clamped(beyond_, 0, end - position);
  unread = {added.data() - unread.size(), unread.size() + added.size()};
  beyond_ = beyond_.subspan(added.size());
  auto window = std::make_shared<Window>(file_, unread);
  window->where = where_;
  chunk_ = std::move(window);
  return unread.size() >= wanted;
}

}  // namespace perfsym::core
