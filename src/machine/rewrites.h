#pragma once

#include "base/hash_map.h"
#include "image/image_catalog.h"
#include "recording/recording.h"
#include "recording/side_records.h"

namespace perfsym::core {

/// A file that was overwritten in place during the recording. It keeps its inode, and the header has the build id of
/// its last content, so only the time of the writing shows that earlier samples ran other code.
struct Rewrite {
  std::uint64_t time = 0;  ///< From then on, the last content is surely there.
  const Image* earlier = nullptr;
  const Image* later = nullptr;
};

class Rewrites {
 public:
  /// `recording` may be null.
  Rewrites(const Metadata& metadata, const Recording* recording, ImageCatalog& catalog);

  /// The one that is still to come for a mapping of the host that was made at `time`, or null.
  const Rewrite* after(const MmapRecord& mmap, const Image& image, std::uint64_t time);

 private:
  /// 0 if it was not written to after `mapped`.
  [[nodiscard]] std::uint64_t time_of_writing(const MmapRecord& mmap, std::uint64_t mapped);

  const Metadata& metadata_;
  const Recording* recording_;
  ImageCatalog& catalog_;
  bool is_local_;
  std::optional<std::uint64_t> last_time_;
  HashMap<const Image*, Rewrite> by_image_;
};

}  // namespace perfsym::core
