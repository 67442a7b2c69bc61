#include "recording/file_writer.h"

#include <sys/stat.h>

#include <array>
#include <climits>

#include "base/address.h"
#include "base/error.h"
#include "recording/features.h"

namespace perfsym::core {

RecordingWriter::RecordingWriter(const Recording& original, OutputFile& output)
    : original_(original), output_(output), events_(original.metadata().events.all().size()) {
  const Metadata& metadata = original.metadata();
  if (metadata.order != std::endian::native)
    throw Error(original.name() + ": it has another byte order than this machine, and cannot be rewritten here");
  if (!output.file().is_regular()) throw Error(output.file().name() + ": a recording must go to an ordinary file");
  for (const auto& [feature, section] : metadata.feature_sections) {
    std::string& content = features_[feature];
    content.resize(section.second);
    content.resize(original.files().file.read_at(section.first, std::as_writable_bytes(std::span(content))));
  }
  for (const RecordedBuildId& entry : metadata.build_ids) {
    if (!metadata.is_pipe) build_ids_.emplace(entry.path, entry.id.hex());
  }
  if (!metadata.tracing_data.empty()) features_[abi::kTracingData] = metadata.tracing_data;
  features_.erase(abi::kAuxtraceIndex);

  for (const Event& event : metadata.events.all())
    attributes_size_ = std::max(attributes_size_, event.attributes.size());
  const std::uint64_t ids_offset = kFileHeaderSize + events_ * (attributes_size_ + kSectionEntrySize);
  std::string table;
  std::string ids;
  for (const Event& event : metadata.events.all()) {
    std::string attributes(as_text(event.attributes));
    const std::uint64_t fields = event.sample_type | (event.has_stack_dumps() ? PERF_SAMPLE_CALLCHAIN : 0);
    std::memcpy(&attributes[offsetof(perf_event_attr, sample_type)], &fields, sizeof(fields));
    attributes.resize(attributes_size_);
    append_numbers(table += attributes, ids_offset + ids.size(), std::uint64_t{8} * event.ids.size());
    for (const std::uint64_t id : event.ids) append_numbers(ids, id);
  }

  output.file().write_at(kFileHeaderSize, table + ids);
  data_offset_ = ids_offset + ids.size();
}

void RecordingWriter::add_build_id(const RecordedBuildId& entry) {
  constexpr std::size_t kLongestId = 20;
  if (entry.id.empty() || !build_ids_.emplace(entry.path, entry.id.hex()).second) return;
  std::string id(as_text(clamped(entry.id.bytes(), 0, kLongestId)));
  const auto id_size = static_cast<std::uint8_t>(id.size());
  id.resize(kLongestId);
  append_numbers(id, id_size, std::uint8_t{0}, std::uint16_t{0});
  std::string path = entry.path.substr(0, PATH_MAX);
  path.resize(align_up(path.size() + 1, 64));
  const unsigned mode = entry.in_guest ? (entry.in_kernel ? PERF_RECORD_MISC_GUEST_KERNEL : PERF_RECORD_MISC_GUEST_USER)
                                       : PERF_RECORD_MISC_USER - (entry.in_kernel ? 1 : 0);
  std::string& table = features_[abi::kBuildIds];
  append_numbers(table, std::uint32_t{0}, static_cast<std::uint16_t>(mode | abi::kMiscBuildIdSize),
                 static_cast<std::uint16_t>(abi::kRecordHeaderSize + 4 + id.size() + path.size()), entry.machine);
  table += id + path;
}

void RecordingWriter::add(const Record& record) {
  ByteCursor body = record.cursor();
  switch (record.type) {
    case abi::kHeaderAttr:
      if (++announced_events_ > events_)
        throw Error(original_.name() + ": an event comes after the first sample, which only a pipe allows");
      return;
    case abi::kHeaderFeature:
      // The mark after the last one is empty, and its number varies.
      if (const std::uint64_t feature = body.u64();
          feature <= UINT8_MAX && !body.empty() && feature != abi::kAuxtraceIndex)
        features_[static_cast<unsigned>(feature)] = as_text(body.rest());
      return;
    case abi::kHeaderBuildId: return add_build_id(read_build_id(record.misc, body));
    case abi::kHeaderEventType:
    case abi::kStackMemory:
    case abi::kHeaderTracingData: return;
    case abi::kAuxtrace: {
      std::string& index = features_.try_emplace(abi::kAuxtraceIndex, 8, '\0').first->second;
      append_numbers(index, data_offset_ + data_size_ + pending_.size(),
                     std::uint64_t{load<std::uint16_t>(record.header() + 6, record.order)});
      const std::uint64_t entries = index.size() / kSectionEntrySize;
      std::memcpy(index.data(), &entries, sizeof(entries));
      break;
    }
    default: break;
  }
  pending_ += as_text({record.header(), abi::kRecordHeaderSize + record.body.size()});
}

void RecordingWriter::finish_round() {
  append_numbers(pending_, std::uint32_t{abi::kFinishedRound}, std::uint16_t{0}, std::uint16_t{abi::kRecordHeaderSize});
  if (pending_.size() >= features_size_) write_pending(false);
}

void RecordingWriter::add_sample_times(std::uint64_t first, std::uint64_t last) {
  first_time_ = std::min(first_time_, first);
  last_time_ = std::max(last_time_, last);
  if (last_time_ != 0) append_numbers(features_[abi::kSampleTimes].erase(), first_time_, last_time_);
}

void RecordingWriter::finish(const RewrittenFiles& rewritten) {
  std::string notes;
  const auto note = [&](abi::Note kind, std::uint64_t time, const std::string& text) {
    append_numbers(notes, static_cast<std::uint8_t>(kind), time, static_cast<std::uint32_t>(text.size()));
    notes += text;
  };
  const Damage& damage = original_.damage();
  for (const std::string* cause : {&damage.corruption, &original_.metadata().original_damage, &damage.truncation}) {
    if (notes.empty() && !cause->empty()) note(abi::Note::damage, 0, *cause);
  }
  for (const auto& [file, time] : rewritten) note(abi::Note::rewritten_file, time, file);
  if (!notes.empty()) features_[abi::kPerfsymNotes] = notes;
  finish_round();
  write_pending(true);
  // Its time tells which files have changed since the recording.
  if (const std::int64_t time = original_.metadata().modified; time != 0) {
    constexpr std::int64_t kSecond = 1'000'000'000;
    const std::array<timespec, 2> times{{{0, UTIME_OMIT}, {time / kSecond, time % kSecond}}};
    futimens(output_.file().descriptor(), times.data());
  }
}

std::string RecordingWriter::header(bool has_features, bool is_last) const {
  const std::uint64_t entry_size = attributes_size_ + kSectionEntrySize;
  std::string bytes;
  append_numbers(bytes, std::uint64_t{0x32454c4946524550}, std::uint64_t{kFileHeaderSize}, entry_size,
                 std::uint64_t{kFileHeaderSize}, events_ * entry_size, data_offset_, data_size_,
                 is_last ? 0 : abi::kUnfinished, std::uint64_t{0});
  std::array<std::uint64_t, 4> map{};
  for (const auto& [feature, content] : features_) map.at(feature / 64) |= std::uint64_t{has_features} << feature % 64;
  for (const std::uint64_t word : map) append_numbers(bytes, word);
  return bytes;
}

/// The features must follow the records, so they move on each time. Meanwhile the header disowns them.
void RecordingWriter::write_pending(bool is_last) {
  const File& file = output_.file();
  for (const unsigned feature : {abi::kDirectoryFormat, abi::kCompression}) features_.erase(feature);
  const std::uint64_t records = pending_.size();
  const std::uint64_t start = data_offset_ + data_size_;
  std::uint64_t end = start + records + features_.size() * kSectionEntrySize;
  for (const auto& [feature, content] : features_)
    append_numbers(pending_, std::exchange(end, end + content.size()), std::uint64_t{content.size()});
  for (const auto& [feature, content] : features_) pending_ += content;
  file.write_at(0, header(false, false));
  file.write_at(start, pending_);
  data_size_ += records;
  file.write_at(0, header(true, is_last));
  features_size_ = pending_.size() - records;
  pending_.clear();
  output_.commit();
}

}  // namespace perfsym::core
