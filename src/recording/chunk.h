#pragma once

#include <memory>
#include <string>

#include "base/bytes.h"

namespace perfsym::core {

/// A stretch of a recording's bytes, which lives while a queue or a batch holds a record in it.
class Chunk {
 public:
  Chunk() = default;
  Chunk(const Chunk&) = delete;
  Chunk& operator=(const Chunk&) = delete;
  virtual ~Chunk() = default;

  /// Gives up its memory, if it can get the bytes back when they are next touched.
  virtual void evict() const = 0;

  /// For messages, such as "byte 4096".
  [[nodiscard]] std::string describe(const std::byte* at) const;

  const std::byte* start = nullptr;
  std::uint64_t offset = 0;  ///< Of `start`, in the file or in the inflated data.
  std::string_view where;    ///< Follows the offset in messages.
};

using ChunkRef = std::shared_ptr<const Chunk>;

/// Brings a recording into memory piece by piece.
class ChunkSource {
 public:
  virtual ~ChunkSource() = default;

  /// Makes `unread` at least `wanted` bytes long, or returns false after making it as long as the input allows.
  /// This may move it to a new chunk.
  virtual bool extend(Bytes& unread, std::size_t wanted) = 0;

  /// The one that holds the unread bytes.
  [[nodiscard]] const ChunkRef& chunk() const { return chunk_; }

 protected:
  ChunkRef chunk_;
};

}  // namespace perfsym::core
