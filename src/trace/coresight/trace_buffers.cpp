#include "trace/coresight/trace_buffers.h"

#include "base/address.h"

namespace perfsym::core {

void TraceBuffers::add_piece(TracePiece piece) {
  // In snapshot mode the offset is that of the piece's end.
  if ((piece.extent.flags & PERF_AUX_FLAG_OVERWRITE) != 0) {
    piece.extent.size = std::min(piece.extent.size, piece.extent.offset);
    piece.extent.offset -= piece.extent.size;
  }
  if (piece.extent.size > 0 || (piece.extent.flags & PERF_AUX_FLAG_TRUNCATED) != 0) pieces_.push_back(std::move(piece));
}

void TraceBuffers::add_bytes(const AuxtraceRecord& record, const ChunkRef& chunk) {
  buffers_[{record.cpu, record.cpu == -1 ? record.tid : 0}].push_back({record.offset, {record.payload, chunk}});
  chunk->evict();
}

std::deque<TraceBuffers::Stored>& TraceBuffers::buffer_of(const SampleId& origin) {
  const auto of_thread = buffers_.find({-1, origin.tid});
  return of_thread != buffers_.end() || origin.cpu == -1 ? buffers_[{-1, origin.tid}] : buffers_[{origin.cpu, 0}];
}

std::optional<TracePiece> TraceBuffers::next() {
  if (pieces_.empty()) return std::nullopt;
  TracePiece& piece = pieces_.front();
  std::deque<Stored>& buffer = buffer_of(piece.origin);
  const auto end_of = [](const Stored& stored) { return saturating_add(stored.offset, stored.part.bytes.size()); };
  const std::uint64_t end = saturating_add(piece.extent.offset, piece.extent.size);
  if (!is_finished_ && piece.extent.size > 0 && (buffer.empty() || end_of(buffer.back()) < end)) return std::nullopt;

  // A payload is padded, so its last bytes may seem to overlap the next one, which then has the real ones.
  std::uint64_t at = piece.extent.offset;
  while (!buffer.empty() && at < end && buffer.front().offset < end) {
    const Stored& stored = buffer.front();
    const bool is_followed = buffer.size() > 1 && buffer[1].offset > stored.offset;
    const std::uint64_t until = is_followed ? std::min(end_of(stored), buffer[1].offset) : end_of(stored);
    at = std::max(at, stored.offset);
    if (at < until)
      piece.parts.push_back(
          {clamped(stored.part.bytes, at - stored.offset, std::min(until, end) - at), stored.part.chunk});
    at = std::max(at, until);
    if (until <= end) buffer.pop_front();
  }
  std::optional<TracePiece> ready(std::move(piece));
  pieces_.pop_front();
  return ready;
}

}  // namespace perfsym::core
