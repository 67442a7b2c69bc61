#include "recording/record_splitter.h"

#include <fmt/format.h>

#include "base/address.h"
#include "base/error.h"
#include "base/limits.h"

namespace perfsym::core {

bool RecordSplitter::next(Record& record) {
  if (!has(abi::kRecordHeaderSize)) return false;
  record.type = load<std::uint32_t>(unread_.data(), order_);
  record.misc = load<std::uint16_t>(unread_.data() + 4, order_);
  std::size_t size = load<std::uint16_t>(unread_.data() + 6, order_);
  if (record.type >= abi::kFirstSimpleperfRecord && record.type <= abi::kLastSimpleperfRecord) {
    size += std::size_t{record.misc} << 16U;
  }
  if (size < abi::kRecordHeaderSize || record.type == 0 || record.type > UINT16_MAX) [[unlikely]] {
    throw CorruptInput(fmt::format("no record starts here (type {}, size {})", record.type, size));
  }
  if (!has(size)) return false;
  if (record.type == abi::kHeaderTracingData || record.type == abi::kAuxtrace) [[unlikely]] {
    size += payload_size(record.type, size);
    if (!has(size)) return false;
  }
  record.order = order_;
  record.body = unread_.subspan(abi::kRecordHeaderSize, size - abi::kRecordHeaderSize);
  unread_ = unread_.subspan(size);
  // Samples with stack dumps all have one size, so the headers ahead can be fetched before they are known.
  constexpr std::size_t kRecordsAhead = 12;
  if (kRecordsAhead * size < unread_.size()) prefetch_at(&unread_[kRecordsAhead * size]);
  return true;
}

std::uint64_t RecordSplitter::payload_size(std::uint32_t type, std::size_t size) const {
  ByteCursor body(unread_.first(size), order_, abi::kRecordHeaderSize);
  const std::uint64_t payload = type == abi::kAuxtrace ? body.u64() : align_up(body.u32(), 8);
  // Old versions of simpleperf keep the tracing data inside the record.
  if (type == abi::kHeaderTracingData && body.left() > 4) return 0;
  if (payload > limits::kPayload) {
    throw CorruptInput(fmt::format("a payload of {} bytes is over the limit of {}", payload, limits::kPayload));
  }
  return payload;
}

std::uint64_t RecordSplitter::offset() const {
  return chunk() ? chunk()->offset + static_cast<std::uint64_t>(unread_.data() - chunk()->start) : 0;
}

std::string RecordSplitter::describe_position() const {
  return chunk() ? chunk()->describe(unread_.data()) : "the start of the data";
}

}  // namespace perfsym::core
