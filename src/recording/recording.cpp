#include "recording/recording.h"

#include <fmt/format.h>

#include <array>

#include "base/error.h"
#include "base/interruption.h"
#include "base/limits.h"
#include "base/text.h"
#include "recording/side_records.h"

namespace perfsym::core {
namespace {

/// When a round is longer than this, its pages are given up behind the scan and fetched again in their turn.
constexpr std::uint64_t kResidentRoundSize = 32 * limits::kMebibyte;
/// Scanning further ahead than this would only take memory.
constexpr std::uint64_t kLongestLead = 8 * limits::kMebibyte;
/// A pipe's metadata comes before its first sample, but not necessarily before this many other records.
constexpr std::size_t kMetadataSearchLength = 1 << 16;

bool is_known_type(std::uint32_t type) {
  return type <= abi::kCallchainDeferred || type == abi::kStackMemory ||
         (type >= abi::kFirstToolRecord && type <= abi::kLastToolRecord) ||
         (type >= abi::kFirstSimpleperfRecord && type <= abi::kLastSimpleperfRecord);
}

}  // namespace

Recording::Recording(RecordingFiles files, FileAccess access, bool inflates_ahead)
    : files_(std::move(files)), inflates_ahead_(inflates_ahead) {
  open_parts(access);
  for (std::size_t seen = 0; seen < kMetadataSearchLength; ++seen) {
    const std::uint32_t type = scan();
    if (type != 0 && metadata_.first_time == 0) metadata_.first_time = scanned_.time;
    if (type == 0 || type == PERF_RECORD_SAMPLE || type == abi::kAuxtrace) break;
  }
  metadata_records_.freeze();
  if (damage_.truncation.empty() && !metadata_.original_damage.empty())
    damage_.truncation = "its original was incomplete: " + metadata_.original_damage;
  if (metadata_.events.all().empty()) {
    throw Error(name() + ": " +
                (damage_.corruption.empty() ? "the recording ends before its first event" : damage_.corruption));
  }
  for (Part& part : parts_) {
    if (!part.mapped || part.mapped->records.empty()) continue;
    if (!first_events_) first_events_.emplace(metadata_.events);
    part.scanner = &scanners_.emplace_back(part.mapped, *first_events_, metadata_.order);
  }
}

bool Recording::any_record(FileAccess access, const std::function<bool(const Record&)>& is_wanted) const {
  if (files_.stream && metadata_.is_pipe) return false;
  Recording again({name(), File::duplicate(files_.file.descriptor(), name()), nullptr, files_.parts, files_.folder},
                  access);
  for (Record record; again.next(record);) try {
      if (is_wanted(record)) return true;
    } catch (const CorruptInput&) {
      continue;  // the main pass reports it
    }
  return false;
}

bool Recording::has_kernel_address(const std::function<bool(std::uint64_t)>& is_wanted) const {
  return any_record(FileAccess::read, [&](const Record& record) {
    if (record.type != PERF_RECORD_SAMPLE || record.mode() != CpuMode::kernel) return false;
    const Sample sample = read_sample(record);
    for (std::size_t index = 0; index < sample.call_chain.size(); ++index) {
      if (is_wanted(sample.call_chain[index])) return true;
    }
    return is_wanted(sample.ip);
  });
}

std::uint64_t Recording::time_of_last_record() const {
  std::uint64_t last = 0;
  any_record(FileAccess::read, [&](const Record& record) {
    last = std::max(last, record.time);
    return false;
  });
  return last;
}

void Recording::find_sample_times(FileAccess access) {
  if (metadata_.sample_times) return;
  std::optional<std::pair<std::uint64_t, std::uint64_t>> of_others;
  any_record(access, [&](const Record& record) {
    auto& times = record.type == PERF_RECORD_SAMPLE ? metadata_.sample_times : of_others;
    const auto [first, last] = times.value_or(std::pair(record.time, record.time));
    if (record.time != 0) times = {std::min(first, record.time), std::max(last, record.time)};
    return false;
  });
  if (!metadata_.sample_times) metadata_.sample_times = of_others;
}

void Recording::open_parts(FileAccess access) {
  std::array<std::byte, kPipeHeaderSize> start{};
  try {
    read_signature(
        files_.stream ? files_.stream->peek(start.size()) : Bytes(start).first(files_.file.read_at(0, start)), name(),
        metadata_);
  } catch (const CorruptInput& error) {
    throw Error(name() + ": corrupt at byte 0: " + error.what());
  }
  if (!files_.stream) {
    const FileStamp stamp = files_.file.stamp();
    metadata_.created = stamp.created;
    metadata_.modified = stamp.modified;
  }
  if (files_.stream && metadata_.is_pipe) {
    files_.stream->read(start);
    const auto read = [this](std::span<std::byte> buffer) { return files_.stream->read_some(buffer); };
    add_part(std::make_unique<StreamSource>(read, buffers_, start.size(), ""), 0, DataEnd::undeclared, "");
  } else if (metadata_.is_pipe) {
    add_file_part(files_.file, start.size(), files_.file.size() - start.size(), DataEnd::undeclared, access);
  } else {
    // The build ids of a file come after its records, so a stream has to be stored first.
    if (files_.stream) files_.file = spool(*files_.stream, damage_.corruption);
    const DataEnd end = read_file_header(files_.file, name(), metadata_, damage_);
    if (end == DataEnd::undeclared) {
      damage_.truncation =
          "perf record did not finish this file: its last records, the build ids and the event names are missing";
    }
    add_file_part(files_.file, metadata_.data_offset, metadata_.data_size, end, access);
  }
  if (metadata_.is_directory && files_.parts.empty()) {
    throw Error(
        name() +
        ": the samples of this recording are in files data.0, data.1 and so on; give the folder that holds them");
  }
  for (const RecordingPart& part : files_.parts) add_further_part(part, access);
}

/// There may be more of these than a process may have open, so each is open only while it is mapped or read.
void Recording::add_further_part(const RecordingPart& part, FileAccess access) {
  if (!part.unpacked && access == FileAccess::map) {
    const File file = File::open_regular(part.path);
    return add_file_part(file, 0, file.size(), DataEnd::undeclared, access);
  }
  const std::string& where = position_texts_.emplace_back(fmt::format(" of data.{}", parts_.size() - 1));
  auto read = [&part, at = std::uint64_t{0}](std::span<std::byte> buffer) mutable {
    const std::size_t got = part.read_at(at, buffer);
    at += got;
    return got;
  };
  add_part(std::make_unique<StreamSource>(read, buffers_, 0, where), part.size, DataEnd::undeclared, where);
}

void Recording::add_file_part(const File& file, std::uint64_t offset, std::uint64_t size, DataEnd end,
                              FileAccess access) {
  const std::string& where =
      position_texts_.emplace_back(parts_.empty() ? "" : fmt::format(" of data.{}", parts_.size() - 1));
  if (access == FileAccess::map) {
    const auto mapped = std::make_shared<MappedFile>(Blob::of_file(file, access), offset, size);
    add_part(std::make_unique<MappedSource>(mapped, where), size, end, where);
    parts_.back().mapped = mapped;
    return;
  }
  auto read = [&file, at = offset, last = offset + size](std::span<std::byte> buffer) mutable {
    const std::size_t wanted = std::min<std::uint64_t>(buffer.size(), last - at);
    const std::size_t got = file.read_at(at, buffer.first(wanted));
    if (got == 0 && wanted > 0) throw CorruptInput("the file shrank while it was read");
    at += got;
    return got;
  };
  add_part(std::make_unique<StreamSource>(read, buffers_, offset, where), size, end, where);
}

void Recording::add_part(std::unique_ptr<ChunkSource> source, std::uint64_t size, DataEnd end,
                         const std::string& where) {
  const std::string& inflated = position_texts_.emplace_back(" of the inflated records" + where);
  auto stream = std::make_unique<RecordStream>(std::move(source), metadata_.order, buffers_, inflated);
  parts_.push_back({std::make_unique<RecordsAhead>(std::move(stream), inflates_ahead_ && size > 0), size, end});
  total_size_ += size;
}

bool Recording::read_record() {
  try {
    return parts_.front().records->next(scanned_);
  } catch (const CorruptInput& error) {
    scan_failure_ = error.what();
    return false;
  }
}

[[gnu::noinline]] bool Recording::take_stretch() {
  if (parts_.empty() || parts_.front().scanner == nullptr) return false;
  Part& part = parts_.front();
  RecordSplitter* records = part.records->plain_records();
  if (records == nullptr || metadata_.events.all().size() != first_events_->all().size()) part.scanner = nullptr;
  if (present_scanner_ != part.scanner) present_scanner_ = part.scanner;
  if (part.scanner == nullptr) return false;
  std::optional<Stretch> stretch =
      part.scanner->take(records->chunk() ? records->unread().data() : part.mapped->records.data());
  if (!stretch) return false;
  records->skip(stretch->bytes.size());
  note_scanned(stretch->bytes.size(), records->chunk());
  scanned_bytes_ += stretch->bytes.size();
  order_.push(std::move(stretch->records), records->chunk());
  return true;
}

[[gnu::noinline]] std::uint32_t Recording::scan() {
  while (!parts_.empty()) {
    if (take_stretch()) continue;
    const Ahead ahead = std::exchange(ahead_, Ahead::nothing);
    if (ahead == Ahead::end_of_part || (ahead == Ahead::nothing && !read_record())) {
      end_part(std::exchange(scan_failure_, {}));
      continue;
    }
    const ChunkRef& chunk = parts_.front().records->chunk();
    try {
      if (!queue_by_time(scanned_, chunk)) sort_in_untimed(scanned_, chunk);
    } catch (const CorruptInput& error) {
      damage_.note_corruption(chunk->describe(scanned_.header()), error.what());
    }
    return scanned_.type;
  }
  order_.finish();
  scanned_chunk_.reset();
  return 0;
}

[[gnu::flatten, gnu::noinline]] void Recording::scan_ahead(std::size_t count) {
  constexpr std::uint64_t kRecordsBetweenChecks = 4096;
  if (handed_out_ % kRecordsBetweenChecks == 0) check_interruption();
  // A pipe could keep us waiting while there are records to hand out.
  if (parts_.empty() || parts_.front().scanner != nullptr || (files_.stream && metadata_.is_pipe) ||
      scanned_bytes_ - delivered_bytes_ > kLongestLead)
    return;
  try {
    for (; count > 0 && ahead_ == Ahead::nothing; --count) {
      if (!read_record()) {
        ahead_ = Ahead::end_of_part;
      } else if (!queue_by_time(scanned_, parts_.front().records->chunk())) {
        ahead_ = Ahead::record;
      }
    }
  } catch (const CorruptInput&) {
    ahead_ = Ahead::record;  // `scan` reports it in its turn
  }
}

void Recording::note_scanned(std::uint64_t size, const ChunkRef& chunk) {
  scanned_in_round_ += size;
  if (chunk != scanned_chunk_) [[unlikely]] {
    if (scanned_chunk_ && scanned_in_round_ > kResidentRoundSize) scanned_chunk_->evict();
    scanned_chunk_ = chunk;
  }
}

bool Recording::queue_by_time(Record& record, const ChunkRef& chunk) {
  const std::uint64_t size = abi::kRecordHeaderSize + record.body.size();
  note_scanned(size, chunk);
  record.event = nullptr;
  record.time = 0;
  record.machine = -1;
  // In a folder, the other files may hold records of any time.
  if (record.type == abi::kFinishedRound && files_.parts.empty()) [[unlikely]] {
    order_.finish_round();
    scanned_in_round_ = 0;
  }
  if (record.type > abi::kCallchainDeferred) return record.type == abi::kFinishedRound;
  if (!identify(record, metadata_.events)) return false;
  order_.push(record, chunk);
  scanned_bytes_ += size;
  return true;
}

void Recording::sort_in_untimed(Record& record, const ChunkRef& chunk) {
  if (record.event != nullptr) {
    record.machine = metadata_.events.machine_of_record(record.type, record.body);
  } else if (!is_known_type(record.type)) {
    ++damage_.unknown_records;
    return;
  } else {
    metadata_records_.read(record);
  }
  untimed_.push_back({record, chunk});
}

void Recording::end_part(const std::string& failure) {
  const Part& part = parts_.front();
  const RecordStream& records = part.records->ended();
  const Bytes unread = records.unread();
  // A machine that crashes leaves zeros where the last blocks were to go.
  const bool is_blank = !unread.empty() && as_text(unread).find_first_not_of('\0') == std::string_view::npos;
  const bool may_end_anywhere = part.end != DataEnd::as_declared;
  if (!failure.empty() && !(is_blank && may_end_anywhere)) {
    damage_.note_corruption(records.describe_position(), failure + "; nothing after it could be read");
  } else if (records.ends_inside_compression() && !(files_.stream && files_.stream->was_cut())) {
    ++damage_.unfinished_records;
  } else if (!unread.empty() && !may_end_anywhere) {
    damage_.note_corruption(records.describe_position(), "a record runs past the end of the data");
  } else if (damage_.truncation.empty() && (!unread.empty() || (files_.stream && files_.stream->was_cut()))) {
    damage_.truncation =
        fmt::format("the recording is cut short at {}: any later records are missing", records.describe_position());
  }
  finished_size_ += part.size;
  parts_.pop_front();
}

[[gnu::flatten]] bool Recording::next(Record& record) {
  constexpr std::size_t kScannedAtOnce = 64;
  if (++handed_out_ % kScannedAtOnce == 0) scan_ahead(kScannedAtOnce);
  for (;;) {
    if (!untimed_.empty()) {
      record = untimed_.front().record;
      untimed_chunk_ = std::move(untimed_.front().chunk);
      untimed_.pop_front();
      chunk_ = &untimed_chunk_;
      break;
    }
    if (const TimedRecord* timed = order_.pop()) {
      record = {timed->type,
                timed->misc,
                metadata_.order,
                -1,
                timed->pid,
                timed->tid,
                {timed->body, timed->body_size},
                timed->time,
                &metadata_.events.at(timed->event)};
      chunk_ = &order_.chunk();
      delivered_bytes_ += abi::kRecordHeaderSize + record.body.size();
      if (record.time < latest_time_) ++damage_.late_records;
      latest_time_ = std::max(latest_time_, record.time);
      try {
        record.machine = metadata_.events.machine_of_record(record.type, record.body);
        break;
      } catch (const CorruptInput& error) {
        damage_.note_corruption(chunk()->describe(record.header()), error.what());
        continue;
      }
    }
    untimed_chunk_.reset();
    if (parts_.empty()) return false;
    for (std::uint32_t type = scan(); type != 0 && type != abi::kFinishedRound && untimed_.empty();) type = scan();
  }
  if (record.type != PERF_RECORD_SAMPLE) count(record);
  return true;
}

[[gnu::noinline]] void Recording::count(const Record& record) try {
  constexpr std::uint16_t kDroppedByFilter = 1U << 15U;
  if (record.type == PERF_RECORD_THROTTLE) ++damage_.throttlings;
  if (record.type == PERF_RECORD_LOST) damage_.lost_records += read_lost_count(record);
  if (record.type == PERF_RECORD_LOST_SAMPLES && (record.misc & kDroppedByFilter) == 0) {
    damage_.lost_samples += read_lost_count(record);
  }
} catch (const CorruptInput& error) {
  note_corruption(record, error);
}

double Recording::progress() const {
  if (total_size_ == 0 || scanned_bytes_ == 0) return 0;
  const std::uint64_t read = finished_size_ + (parts_.empty() ? 0 : parts_.front().records->offset());
  const auto share = [](std::uint64_t part, std::uint64_t whole) {
    return std::min(1.0, static_cast<double>(part) / static_cast<double>(whole));
  };
  return share(read, total_size_) * share(delivered_bytes_, scanned_bytes_);
}

}  // namespace perfsym::core
