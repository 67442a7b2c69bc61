#pragma once

#include "base/blob.h"
#include "recording/chunk.h"

namespace perfsym::core {

/// Windows onto a mapped file. A window's pages leave this process when the last of its records is done.
class MappedSource : public ChunkSource {
 public:
  /// `where` must outlive the chunks.
  MappedSource(Blob file, std::uint64_t offset, std::uint64_t size, std::string_view where);

  ~MappedSource() override;

  bool extend(Bytes& unread, std::size_t wanted) override;

 private:
  struct Content;
  class Window;

  std::shared_ptr<Content> content_;
  Bytes beyond_;  ///< What no window has covered yet.
  std::string_view where_;
};

}  // namespace perfsym::core
