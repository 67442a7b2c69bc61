#include "recording/file_header.h"

#include <fmt/format.h>

#include <bitset>

#include "base/address.h"
#include "base/error.h"
#include "recording/features.h"
#include "recording/recording_files.h"

namespace perfsym::core {
namespace {

using FeatureSet = std::bitset<256>;

struct FileSection {
  static FileSection read(ByteCursor& cursor) { return {.offset = cursor.u64(), .size = cursor.u64()}; }
  [[nodiscard]] std::uint64_t end() const { return saturating_add(offset, size); }

  std::uint64_t offset = 0;
  std::uint64_t size = 0;
};

/// Nothing, if the file does not hold it all.
std::optional<std::vector<std::byte>> read_section(const File& file, FileSection section) {
  if (section.size > 0 && section.end() > file.size()) return std::nullopt;
  std::vector<std::byte> content(section.size);
  if (file.read_at(section.offset, content) != content.size()) return std::nullopt;
  return content;
}

/// The map is an array of the recorder's `long`, whose size only shows in that the host name is always present.
FeatureSet read_feature_set(Bytes map, std::endian order) {
  const auto read_by = [&](unsigned word_size) {
    FeatureSet features;
    ByteCursor cursor(map, order);
    for (std::size_t first = 0; first < features.size(); first += std::size_t{8} * word_size) {
      features |= FeatureSet(cursor.sized(word_size)) << first;
    }
    return features;
  };
  const FeatureSet wide = read_by(8);
  const FeatureSet narrow = read_by(4);
  return !wide[abi::kHostname] && narrow[abi::kHostname] ? narrow : wide;
}

void read_events(const File& file, FileSection section, std::uint64_t entry_size, Metadata& metadata) {
  if (entry_size < PERF_ATTR_SIZE_VER0 + kSectionEntrySize || section.size < entry_size) {
    throw CorruptInput("corrupt at byte 16: the header describes no event");
  }
  const auto past_end = [&](FileSection missing) {
    return CorruptInput(
        fmt::format("the file ends at byte {}, but its list of events reaches byte {}", file.size(), missing.end()));
  };
  const auto table = read_section(file, section);
  if (!table) throw past_end(section);
  std::uint64_t id_bytes = 0;
  for (ByteCursor cursor(*table, metadata.order); cursor.left() >= entry_size;) {
    Event& event =
        metadata.events.add(Event::from_attributes(cursor.take(entry_size - kSectionEntrySize), metadata.order));
    const FileSection id_section = FileSection::read(cursor);
    const auto stored = read_section(file, id_section);
    if (!stored) throw past_end(id_section);
    id_bytes += stored->size();
    if (id_bytes > file.size())
      throw CorruptInput(fmt::format("corrupt at byte {}: the events share their ids", section.offset));
    const Words ids(*stored, metadata.order);
    for (std::size_t index = 0; index < ids.size(); ++index) metadata.events.add_id(event, ids[index]);
  }
}

/// False if the file ends before they do.
bool read_features(const File& file, std::uint64_t table_offset, const FeatureSet& features, Metadata& metadata,
                   Damage& damage) {
  const auto table = read_section(file, {table_offset, features.count() * kSectionEntrySize});
  if (!table) return false;
  bool is_whole = true;
  ByteCursor cursor(*table, metadata.order);
  for (unsigned feature = 0; feature < features.size(); ++feature) {
    if (!features[feature]) continue;
    const FileSection section = FileSection::read(cursor);
    is_whole = is_whole && (section.size == 0 || section.end() <= file.size());
    if (section.end() <= file.size()) metadata.feature_sections[feature] = {section.offset, section.size};
    if (!is_feature_used(feature)) continue;
    try {
      if (const auto content = read_section(file, section)) read_feature(feature, *content, metadata);
    } catch (const CorruptInput& error) {
      damage.note_corruption(fmt::format("byte {} (header feature {})", section.offset, feature), error.what());
    }
  }
  return is_whole;
}

/// A finished recording without records has its feature table where a killed one has records.
bool starts_with_feature_table(const File& file, std::uint64_t offset, const FeatureSet& features, std::endian order) {
  const auto word = read_section(file, {offset, 8});
  if (!word) return false;
  const auto first_section = load<std::uint64_t>(word->data(), order);
  return first_section >= offset + features.count() * kSectionEntrySize && first_section <= file.size();
}

}  // namespace

void read_signature(Bytes start, const std::string& name, Metadata& metadata) {
  if (start.empty()) throw Error(name + ": the file is empty");
  if (as_text(start).starts_with("PERFFILE"))
    throw Error(name + ": the format of perf before Linux 3.2 is not supported");
  if (!has_recording_magic(start)) throw Error(name + ": not a perf recording (it does not start with PERFILE2)");
  if (start.size() < kPipeHeaderSize)
    throw Error(fmt::format("{}: the file ends at byte {}, inside its header", name, start.size()));
  metadata.order = as_text(start).front() == 'P' ? std::endian::little : std::endian::big;
  metadata.is_pipe = load<std::uint64_t>(&start[8], metadata.order) == kPipeHeaderSize;
}

DataEnd read_file_header(const File& file, const std::string& name, Metadata& metadata, Damage& damage) try {
  const auto header = read_section(file, {0, kFileHeaderSize});
  if (!header) throw CorruptInput(fmt::format("the file ends at byte {}, inside its header", file.size()));
  ByteCursor cursor(*header, metadata.order, kPipeHeaderSize);
  const std::uint64_t entry_size = cursor.u64();
  const FileSection events = FileSection::read(cursor);
  const FileSection data = FileSection::read(cursor);
  if (const FileSection types = FileSection::read(cursor); types.offset == abi::kUnfinished && types.size == 0)
    damage.truncation = "perfsym did not finish this file: its last records are missing";
  const FeatureSet features = read_feature_set(cursor.rest(), metadata.order);
  read_events(file, events, entry_size, metadata);
  if (data.offset < kFileHeaderSize || data.offset > file.size()) {
    throw CorruptInput(
        fmt::format("the header puts the records at byte {}, outside the file's {} bytes", data.offset, file.size()));
  }
  metadata.is_directory = features[abi::kDirectoryFormat] && data.size == 0;
  metadata.data_offset = data.offset;
  metadata.data_size = file.size() - data.offset;
  if (data.size == 0 && !starts_with_feature_table(file, data.offset, features, metadata.order))
    return DataEnd::undeclared;
  if (data.size > metadata.data_size) {
    damage.truncation = fmt::format(
        "the file is cut short: the last {} of its {} bytes of records are missing, and so are the build ids and event "
        "names",
        data.size - metadata.data_size, data.size);
    return DataEnd::truncated;
  }
  metadata.data_size = data.size;
  if (!read_features(file, data.end(), features, metadata, damage)) {
    damage.truncation =
        "the file is cut short: all records are there, but build ids or other header features are missing";
  }
  return DataEnd::as_declared;
} catch (const CorruptInput& error) {
  throw Error(name + ": " + error.what());
}

}  // namespace perfsym::core
