#pragma once

#include "base/blob.h"
#include "recording/chunk.h"
#include "recording/disk_reader.h"

namespace perfsym::core {

struct MappedFile {
  /// The kernel maps a file's cached pages in blocks of up to this size, so only whole blocks stay evicted.
  static constexpr std::uint64_t kWindowSize = std::uint64_t{2} << 20;

  MappedFile(Blob file, std::uint64_t offset, std::uint64_t size)
      : content(std::move(file)), records(clamped(content.bytes(), offset, size)) {
    content.expect_whole_read();
  }

  [[nodiscard]] std::uint64_t offset_of(const std::byte* at) const {
    return static_cast<std::uint64_t>(at - content.bytes().data());
  }

  Blob content;
  Bytes records;
  DiskReader disk{content};
};

/// Windows onto a mapped file. A window's pages leave this process when the last of its records is done.
class MappedSource : public ChunkSource {
 public:
  /// `where` must outlive the chunks.
  MappedSource(std::shared_ptr<MappedFile> file, std::string_view where)
      : file_(std::move(file)), beyond_(file_->records), where_(where) {}
  ~MappedSource() override { file_->disk.stop(); }

  bool extend(Bytes& unread, std::size_t wanted) override;

 private:
  std::shared_ptr<MappedFile> file_;
  Bytes beyond_;  ///< What no window has covered yet.
  std::string_view where_;
};

}  // namespace perfsym::core
