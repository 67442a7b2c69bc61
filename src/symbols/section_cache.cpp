#include "symbols/section_cache.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <libdeflate.h>
#include <re2/re2.h>
#include <sys/stat.h>

#include <cmath>
#include <filesystem>

#include "base/error.h"
#include "base/limits.h"
#include "base/output_file.h"
#include "base/text.h"

namespace perfsym::core {
namespace {

constexpr std::string_view kEntryEnding = ".inflated";

/// Throws Error.
std::uint64_t cache_size_limit() {
  const std::string text = environment("PERFSYM_CACHE_SIZE");
  if (trimmed(text).empty()) return 2 * limits::kGibibyte;
  static const RE2 size(R"((?i)\s*(\d+(?:\.\d+)?)\s*(?:([kmgt])(?:i?b)?)?\s*)");
  double number = 0;
  std::string unit;
  if (!RE2::FullMatch(text, size, &number, &unit))
    throw Error(fmt::format("PERFSYM_CACHE_SIZE: '{}' is not a size, such as 500M or 2G", text));
  const std::size_t power = unit.empty() ? 2 : 1 + std::string_view("kmgtKMGT").find(unit) % 4;
  return static_cast<std::uint64_t>(std::min(std::ldexp(number, static_cast<int>(10 * power)), 1e18));
}

std::uint32_t checksum(std::uint32_t sum, Bytes bytes) { return libdeflate_crc32(sum, bytes.data(), bytes.size()); }

/// Leaves none of it in this process's memory.
std::uint32_t checksum(const Blob& content) {
  constexpr std::size_t kStep = 4 * limits::kMebibyte;
  std::uint32_t sum = 0;
  for (std::size_t at = 0; at < content.bytes().size(); at += kStep) {
    sum = checksum(sum, clamped(content.bytes(), at, kStep));
    content.evict(clamped(content.bytes(), at, kStep));
  }
  return sum;
}

/// Files of one build differ after dwz, say. A compressed stream ends in a checksum or in the last of its content.
std::string entry_name(const ElfFile& file, const Section& section) {
  constexpr std::size_t kCompared = 4096;
  const Bytes stored = file.stored_bytes(section);
  const std::size_t size = std::min(kCompared, stored.size());
  return fmt::format("{}{}-{}-{:08x}{}", file.build_id().hex().substr(0, 64), section.name, stored.size(),
                     checksum(checksum(0, stored.first(size)), stored.last(size)), kEntryEnding);
}

/// Removes those that were used longest ago.
void trim_cache(const std::string& folder, std::uint64_t limit) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  std::vector<std::tuple<fs::file_time_type, std::uintmax_t, fs::path>> entries;
  for (fs::directory_iterator entry(folder, ignored), end; entry != end; entry.increment(ignored)) {
    const std::uintmax_t size = entry->file_size(ignored);
    if (!ignored &&
        (entry->path().extension() == kEntryEnding || entry->path().extension() == OutputFile::kDraftEnding))
      entries.emplace_back(entry->last_write_time(ignored), size, entry->path());
  }
  std::ranges::sort(entries, std::greater());
  std::uint64_t used = 0;
  for (const auto& [time, size, path] : entries) {
    used += size;
    if (used > limit) fs::remove(path, ignored);
  }
}

}  // namespace

SectionCache::SectionCache(std::string folder, FileAccess access)
    : folder_(std::move(folder)), access_(access), size_limit_(folder_.empty() ? 0 : cache_size_limit()) {}

std::string SectionCache::usual_folder() {
  if (const std::string folder = environment("XDG_CACHE_HOME"); folder.starts_with('/')) return folder + "/perfsym";
  return environment("HOME").empty() ? "" : environment("HOME") + "/.cache/perfsym";
}

void SectionCache::load(const ElfFile& file, std::string_view name) const {
  constexpr std::uint64_t kSmallestWorthIt = 4 * limits::kMebibyte;
  const Section* section = file.section(name);
  const Section* largest = file.section(".debug_info");
  if (section == nullptr) return;
  if (size_limit_ == 0 || file.build_id().empty() || file.is_relocatable() || (section->flags & SHF_COMPRESSED) == 0 ||
      largest == nullptr || largest->size < kSmallestWorthIt) {
    static_cast<void>(file.content(*section));
    return;
  }
  const std::string path = fmt::format("{}/{}", folder_, entry_name(file, *section));
  file.supply(*section, [&] {
    std::optional<Blob> kept = read(path);
    if (!kept) kept = store(path, file, *section);
    return kept ? std::move(*kept) : file.inflate(*section, Blob::allocate);
  });
}

/// An entry is the content and its CRC-32.
std::optional<Blob> SectionCache::read(const std::string& path) const try {
  const File file = File::open_regular(path);
  std::uint32_t stored_sum = 0;
  const std::uint64_t size = file.size() - sizeof(stored_sum);
  if (file.size() <= sizeof(stored_sum) ||
      file.read_at(size, std::as_writable_bytes(std::span(&stored_sum, 1))) != sizeof(stored_sum))
    return std::nullopt;
  Blob content = Blob::of_file(file, access_, size);
  if (checksum(content) != stored_sum) return std::nullopt;
  // By its time of change, since many systems keep none of access.
  futimens(file.descriptor(), nullptr);
  return content;
} catch (const Error&) {
  return std::nullopt;
}

/// Inflating straight into the entry spares a copy, which can take as long again.
std::optional<Blob> SectionCache::store(const std::string& path, const ElfFile& file, const Section& section) const
    try {
  std::error_code ignored;
  // Debug information may be private.
  if (std::filesystem::create_directories(folder_, ignored)) chmod(folder_.c_str(), S_IRWXU);
  std::filesystem::remove(path, ignored);
  OutputFile entry(path, {.is_private = true});
  const Blob content = file.inflate(section, [&](std::uint64_t size) {
    if (size >= size_limit_) throw FileError(path, EFBIG);
    return Blob::in_scratch_file(entry.file(), 0, size);
  });
  std::string sum;
  append_numbers(sum, checksum(content));
  entry.file().seek(content.bytes().size());
  entry.write(sum);
  entry.commit();
  trim_cache(folder_, size_limit_);
  return Blob::of_file(entry.file(), access_, content.bytes().size());
} catch (const FileError&) {
  return std::nullopt;  // a full or read-only disk only costs time
}

}  // namespace perfsym::core
