#pragma once

#include "recording/record.h"

namespace perfsym::core {

/// Cuts the bytes of a source into records.
class RecordSplitter {
 public:
  RecordSplitter(std::unique_ptr<ChunkSource> source, std::endian order) : source_(std::move(source)), order_(order) {}
  /// Of bytes that are all there. They have no chunk and no offset.
  RecordSplitter(Bytes bytes, std::endian order) : order_(order), unread_(bytes) {}

  /// False if the source has no whole record. Throws CorruptInput for a header that cannot be one.
  bool next(Record& record);

  /// Passes over whole records that lie in one chunk.
  void skip(std::size_t size) {
    if (has(size)) unread_ = unread_.subspan(size);
  }
  /// Holds the last record.
  [[nodiscard]] const ChunkRef& chunk() const { return source_->chunk(); }
  /// What the chunk has left. After `next` has failed, that is what it could not use.
  [[nodiscard]] Bytes unread() const { return unread_; }
  /// Of the next record.
  [[nodiscard]] std::uint64_t offset() const;
  [[nodiscard]] std::string describe_position() const;

 private:
  bool has(std::size_t size) { return unread_.size() >= size || (source_ && source_->extend(unread_, size)); }
  [[nodiscard]] std::uint64_t payload_size(std::uint32_t type, std::size_t size) const;

  std::unique_ptr<ChunkSource> source_;
  std::endian order_;
  Bytes unread_;
};

}  // namespace perfsym::core
