#include "recording/mapped_source.h"

#include "base/address.h"

namespace perfsym::core {
namespace {

class MappedWindow : public Chunk {
 public:
  MappedWindow(std::shared_ptr<MappedFile> file, Bytes bytes) : file_(std::move(file)), size_(bytes.size()) {
    start = bytes.data();
    offset = file_->offset_of(start);
  }
  ~MappedWindow() override { release_pages(); }

  void evict() const override { release_pages(); }

 private:
  void release_pages() const {
    const std::uint64_t first = offset / MappedFile::kWindowSize * MappedFile::kWindowSize;
    file_->content.evict(clamped(file_->content.bytes(), first, offset + size_ - first));
  }

  std::shared_ptr<MappedFile> file_;
  std::uint64_t size_;
};

}  // namespace

bool MappedSource::extend(Bytes& unread, std::size_t wanted) {
  if (beyond_.empty()) return false;
  const std::uint64_t position = file_->offset_of(beyond_.data());
  const std::uint64_t end = align_up(position + wanted - unread.size(), MappedFile::kWindowSize);
  const Bytes added = clamped(beyond_, 0, end - position);
  unread = {added.data() - unread.size(), unread.size() + added.size()};
  beyond_ = beyond_.subspan(added.size());
  auto window = std::make_shared<MappedWindow>(file_, unread);
  window->where = where_;
  chunk_ = std::move(window);
  return unread.size() >= wanted;
}

}  // namespace perfsym::core
