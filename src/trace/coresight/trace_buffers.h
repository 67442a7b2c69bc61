#pragma once

#include <deque>
#include <map>
#include <optional>

#include "recording/side_records.h"

namespace perfsym::core {

/// Trace that is decoded in one go, from a decoder's reset.
struct TracePiece {
  AuxRecord extent;
  SampleId origin;
  std::uint64_t last_change = 0;  ///< The latest change of mappings that can apply.
  struct Part {
    Bytes bytes;
    ChunkRef chunk;
  };
  std::deque<Part> parts;  ///< Empty if its bytes never came.
};

/// Joins the records that name pieces of trace with those that hold the bytes, which may come first or later.
class TraceBuffers {
 public:
  void add_piece(TracePiece piece);
  void add_bytes(const AuxtraceRecord& record, const ChunkRef& chunk);
  /// No more bytes will come.
  void finish() { is_finished_ = true; }

  /// In the order of their records.
  std::optional<TracePiece> next();

 private:
  struct Stored {
    std::uint64_t offset;
    TracePiece::Part part;
  };
  /// By CPU, or by thread in a recording without buffers for CPUs.
  using Key = std::pair<std::int32_t, std::int32_t>;

  std::deque<Stored>& buffer_of(const SampleId& origin);

  std::map<Key, std::deque<Stored>> buffers_;
  std::deque<TracePiece> pieces_;
  bool is_finished_ = false;
};

}  // namespace perfsym::core
