#include "recording/features.h"

#include "base/error.h"
#include "recording/record.h"
#include "recording/simpleperf.h"

namespace perfsym::core {
namespace {

std::string read_string(ByteCursor& cursor) { return std::string(text_until_nul(cursor.take(cursor.u32()))); }

void read_build_ids(ByteCursor cursor, Metadata& metadata) {
  while (!cursor.empty()) {
    cursor.skip(4);
    const std::uint16_t misc = cursor.u16();
    const std::uint16_t size = cursor.u16();
    if (size < abi::kRecordHeaderSize) throw CorruptInput("a build id entry is shorter than its header");
    metadata.build_ids.push_back(read_build_id(misc, cursor.split(size - abi::kRecordHeaderSize)));
  }
}

void read_notes(ByteCursor cursor, Metadata& metadata) {
  while (!cursor.empty()) {
    const auto kind = static_cast<abi::Note>(cursor.u8());
    const std::uint64_t time = cursor.u64();
    const std::string text = read_string(cursor);
    if (kind == abi::Note::damage) metadata.original_damage = text;
    if (kind == abi::Note::rewritten_file) metadata.rewritten_files[text] = time;
  }
}

void read_event_names(ByteCursor cursor, EventTable& events) {
  const std::uint32_t count = cursor.u32();
  const std::uint32_t attributes_size = cursor.u32();
  for (std::uint32_t index = 0; index < count; ++index) {
    cursor.skip(attributes_size);
    const std::uint32_t id_count = cursor.u32();
    std::string name = read_string(cursor);
    const Words ids = cursor.words(id_count);
    Event* event = ids.empty() ? nullptr : events.with_id(ids[0]);
    if (event == nullptr && count == events.all().size()) event = &events.all()[index];
    if (event != nullptr) event->name = std::move(name);
  }
}

}  // namespace

RecordedBuildId read_build_id(std::uint16_t misc, ByteCursor body) {
  constexpr std::size_t kLongest = 20;
  RecordedBuildId entry;
  entry.in_guest = is_guest(cpu_mode_of(misc));
  entry.in_kernel = is_kernel(cpu_mode_of(misc));
  entry.machine = body.s32();
  const Bytes id = body.take(kLongest);
  const std::uint8_t size = body.u8();
  body.skip(3);
  entry.id = BuildId(clamped(id, 0, (misc & abi::kMiscBuildIdSize) != 0 ? size : kLongest));
  entry.path = text_until_nul(body.rest());
  return entry;
}

bool is_feature_used(unsigned feature) {
  return feature <= abi::kEventDescriptions || feature == abi::kSampleTimes || feature == abi::kDirectoryFormat ||
         feature == abi::kClockData || feature == abi::kSimpleperfFiles || feature == abi::kSimpleperfInfo ||
         feature == abi::kSimpleperfFiles2 || feature == abi::kPerfsymNotes;
}

void read_feature(unsigned feature, Bytes content, Metadata& metadata) {
  if (content.empty()) return;
  ByteCursor cursor(content, metadata.order);
  switch (feature) {
    case abi::kTracingData: metadata.tracing_data = as_text(content); break;
    case abi::kBuildIds: read_build_ids(cursor, metadata); break;
    case abi::kHostname: metadata.hostname = read_string(cursor); break;
    case abi::kOsRelease: metadata.os_release = read_string(cursor); break;
    case abi::kVersion: metadata.perf_version = read_string(cursor); break;
    case abi::kArch: metadata.architecture = read_string(cursor); break;
    case abi::kCpuCount:
      metadata.cpus_available = cursor.u32();
      metadata.cpus_online = cursor.u32();
      break;
    case abi::kCpuDescription: metadata.cpu_description = read_string(cursor); break;
    case abi::kCpuId: metadata.cpu_id = read_string(cursor); break;
    case abi::kTotalMemory: metadata.memory_kibibytes = cursor.u64(); break;
    case abi::kCommandLine:
      for (std::uint32_t left = cursor.u32(); left > 0; --left) metadata.command_line.push_back(read_string(cursor));
      break;
    case abi::kEventDescriptions: read_event_names(cursor, metadata.events); break;
    case abi::kSampleTimes:
      // perf leaves zeros there unless it has read its samples again.
      if (const std::pair times{cursor.u64(), cursor.u64()}; times.second != 0 && times.first <= times.second)
        metadata.sample_times = times;
      break;
    case abi::kDirectoryFormat: metadata.is_directory = cursor.u64() > 0; break;
    case abi::kClockData:
      cursor.skip(8);  // version, clock
      metadata.clock = ClockReference{.wall_time = cursor.u64(), .time = cursor.u64()};
      break;
    case abi::kSimpleperfFiles: simpleperf::read_files(cursor, metadata); break;
    case abi::kSimpleperfInfo: simpleperf::read_info(cursor, metadata); break;
    case abi::kSimpleperfFiles2: simpleperf::read_file_messages(cursor, metadata); break;
    case abi::kPerfsymNotes: read_notes(cursor, metadata); break;
    default: break;
  }
}

}  // namespace perfsym::core
