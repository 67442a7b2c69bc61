#pragma once

#include "base/decompressor.h"
#include "recording/damage.h"
#include "recording/record_splitter.h"
#include "recording/stream_source.h"

namespace perfsym::core {

/// The records of one file in stored order, with those inside compressed records in their place.
class RecordStream {
 public:
  /// `inflated_where` follows offsets in the inflated data, and must outlive the chunks.
  RecordStream(std::unique_ptr<ChunkSource> source, std::endian order, std::shared_ptr<BufferPool> pool,
               std::string_view inflated_where);
  RecordStream(const RecordStream&) = delete;
  RecordStream& operator=(const RecordStream&) = delete;

  /// False at the end. Throws CorruptInput if the next record cannot be found.
  bool next(Record& record);

  /// Until a compressed record has come, those of the file are all there is.
  RecordSplitter& stored() { return stored_; }
  [[nodiscard]] bool is_compressed() const { return decompressor_ != nullptr; }
  /// Holds the last record.
  [[nodiscard]] const ChunkRef& chunk() const { return active_->chunk(); }
  [[nodiscard]] std::uint64_t offset() const { return stored_.offset(); }
  /// Where reading stopped.
  [[nodiscard]] std::string describe_position() const;
  /// The bytes at which reading stopped: part of a record, or what is none.
  [[nodiscard]] Bytes unread() const { return stored_.unread().empty() ? inflated_.unread() : stored_.unread(); }
  /// Whether those are all inside compressed records, which themselves are whole.
  [[nodiscard]] bool ends_inside_compression() const { return stored_.unread().empty() && !inflated_.unread().empty(); }

 private:
  std::size_t inflate(std::span<std::byte> buffer);

  RecordSplitter stored_;
  RecordSplitter inflated_;
  RecordSplitter* active_ = &stored_;
  std::unique_ptr<Decompressor> decompressor_;  ///< All compressed records of a file are one stream.
  Bytes compressed_;
  std::uint64_t compressed_offset_ = 0;
  std::uint64_t inflated_from_record_ = 0;
  std::uint64_t inflated_in_all_ = 0;
};

}  // namespace perfsym::core
