#include "recording/metadata_records.h"

#include <fmt/format.h>

#include "base/error.h"
#include "base/limits.h"
#include "recording/features.h"
#include "recording/tracing_data.h"

namespace perfsym::core {
namespace {

TimeConversion read_time_conversion(ByteCursor body) {
  TimeConversion conversion{.shift = body.u64() % 64, .multiplier = body.u64(), .zero = body.u64()};
  if (body.left() >= 18) {
    conversion.cycles = body.u64();
    conversion.mask = body.u64();
    body.skip(1);
    conversion.is_short = body.u8() != 0;
  }
  return conversion;
}

}  // namespace

void MetadataRecords::read(const Record& record) {
  const bool stands_for_header =
      record.type == abi::kHeaderAttr || record.type == abi::kHeaderEventType || record.type == abi::kHeaderFeature;
  if (stands_for_header && !metadata_.is_pipe)
    throw CorruptInput(fmt::format("a record has the type {}, which only pipes use", record.type));
  switch (record.type) {
    case abi::kHeaderAttr: add_event(record.cursor()); break;
    case abi::kIdIndex: add_ids(record.cursor()); break;
    case abi::kSimpleperfEventIds: add_simpleperf_ids(record.cursor()); break;
    default:
      if (!is_frozen_) describe(record);
  }
}

void MetadataRecords::add_event(ByteCursor body) {
  const std::uint32_t size = ByteCursor(body.rest(), body.order(), 4).u32();
  if (size < PERF_ATTR_SIZE_VER0 && (size != 0 || !metadata_.events.all().empty()))
    throw CorruptInput(fmt::format("an event's attributes have {} bytes", size));
  Event& event =
      metadata_.events.add(Event::from_attributes(body.take(size == 0 ? PERF_ATTR_SIZE_VER0 : size), body.order()));
  if (is_frozen_) event.name = event.default_name();
  while (body.left() >= 8) metadata_.events.add_id(event, body.u64());
}

void MetadataRecords::add_ids(ByteCursor body) {
  const std::uint64_t count = body.u64();
  const Words entries(body.take(count, 32), body.order());
  if (body.left() < count * 16) return;
  for (std::uint64_t index = 0; index < count; ++index) {
    const auto machine = static_cast<std::int32_t>(body.u64());
    body.skip(8);  // virtual CPU
    if (machine > 0) metadata_.events.assign_to_guest(entries[4 * index], machine);
  }
}

void MetadataRecords::add_simpleperf_ids(ByteCursor body) {
  for (std::uint64_t left = body.u64(); left > 0; --left) {
    const std::uint64_t index = body.u64();
    const std::uint64_t id = body.u64();
    if (index < metadata_.events.all().size()) metadata_.events.add_id(metadata_.events.all()[index], id);
  }
}

void MetadataRecords::describe(const Record& record) {
  constexpr std::uint64_t kNameUpdate = 2;
  ByteCursor body = record.cursor();
  switch (record.type) {
    case abi::kHeaderBuildId: metadata_.build_ids.push_back(read_build_id(record.misc, body)); break;
    case abi::kHeaderEventType: {
      const std::uint64_t config = body.u64();
      for (Event& event : metadata_.events.all()) {
        if (event.is_tracepoint() && event.config == config) event.name = text_until_nul(body.rest());
      }
      break;
    }
    case abi::kHeaderTracingData:
    case abi::kSimpleperfTracingData: {
      const std::string_view text = as_text(record.body);
      metadata_.tracing_data = text.substr(std::min(text.size(), text.find(TracingData::kMagic)));
      break;
    }
    case abi::kHeaderFeature: {
      const std::uint64_t feature = body.u64();
      if (feature <= UINT8_MAX) read_feature(static_cast<unsigned>(feature), body.rest(), metadata_);
      break;
    }
    case abi::kEventUpdate: {
      const std::uint64_t kind = body.u64();
      Event* event = metadata_.events.with_id(body.u64());
      if (kind == kNameUpdate && event != nullptr) event->name = text_until_nul(body.rest());
      break;
    }
    case abi::kStackMemory: {
      const std::uint64_t address = body.u64();
      metadata_.stack_memory.parts[address] = as_text(body.rest());
      break;
    }
    case abi::kTimeConv: metadata_.time_conversion = read_time_conversion(body); break;
    case abi::kAuxtraceInfo: metadata_.auxtrace_info = as_text(record.body); break;
    case abi::kSimpleperfKallsyms: metadata_.embedded_kallsyms = as_text(body.take(body.u32())); break;
    case abi::kSimpleperfPiece:
      if (pieces_.size() > limits::kPayload) throw CorruptInput("a record in pieces is too large");
      pieces_.insert(pieces_.end(), record.body.begin(), record.body.end());
      break;
    case abi::kSimpleperfLastPiece: join_pieces(); break;
    default: break;
  }
}

void MetadataRecords::join_pieces() {
  const std::vector<std::byte> whole = std::exchange(pieces_, {});
  ByteCursor cursor(whole, metadata_.order);
  Record record;
  record.order = metadata_.order;
  record.type = cursor.u32();
  cursor.skip(4);
  record.body = cursor.rest();
  if (record.type != abi::kSimpleperfPiece && record.type != abi::kSimpleperfLastPiece) describe(record);
}

void MetadataRecords::freeze() {
  is_frozen_ = true;
  std::optional<TracingData> tracing;
  for (Event& event : metadata_.events.all()) {
    if (event.name.empty() && event.is_tracepoint()) {
      if (!tracing) tracing = TracingData::read(metadata_.tracing_data);
      if (const TracingData::Format* format = tracing->format_with_id(event.config)) {
        event.name = std::string(format->system) + ':' + std::string(format->name);
      }
    }
    if (event.name.empty()) event.name = event.default_name();
  }
  metadata_.events.join_core_kinds();
}

}  // namespace perfsym::core
