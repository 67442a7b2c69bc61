#include "recording/record_stream.h"

#include <fmt/format.h>

#include "base/error.h"
#include "base/limits.h"

namespace perfsym::core {

RecordStream::RecordStream(std::unique_ptr<ChunkSource> source, std::endian order, std::shared_ptr<BufferPool> pool,
                           std::string_view inflated_where)
    : stored_(std::move(source), order),
      inflated_(std::make_unique<StreamSource>([this](std::span<std::byte> buffer) { return inflate(buffer); },
                                               std::move(pool), 0, inflated_where),
                order) {}

bool RecordStream::next(Record& record) {
  for (;;) {
    if (!active_->next(record)) {
      if (active_ == &stored_) return false;
      active_ = &stored_;
      continue;
    }
    if (record.type != abi::kCompressed && record.type != abi::kCompressed2) return true;
    if (active_ == &inflated_) throw CorruptInput("a compressed record lies inside another");
    ByteCursor body = record.cursor();
    compressed_offset_ = stored_.offset() - record.body.size() - abi::kRecordHeaderSize;
    active_ = &inflated_;
    compressed_ = record.type == abi::kCompressed ? body.rest() : body.take(body.u64());
    inflated_from_record_ = 0;
    if (!decompressor_) decompressor_ = Decompressor::create(Compression::zstd);
  }
}

std::size_t RecordStream::inflate(std::span<std::byte> buffer) {
  std::size_t got = 0;
  for (std::size_t offered = SIZE_MAX; got == 0 && compressed_.size() < offered;) {
    offered = compressed_.size();
    got = decompressor_->decode(compressed_, buffer);
  }
  inflated_from_record_ += got;
  inflated_in_all_ += got;
  if (inflated_from_record_ > limits::kInflatedRecord || inflated_in_all_ > limits::kInflatedRecording) {
    throw CorruptInput("the data inflates past the limit");
  }
  return got;
}

std::string RecordStream::describe_position() const {
  return active_ == &stored_ ? stored_.describe_position()
                             : fmt::format("byte {} (a compressed record)", compressed_offset_);
}

}  // namespace perfsym::core
