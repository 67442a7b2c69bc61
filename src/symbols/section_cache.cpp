#include "symbols/section_cache.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <libdeflate.h>
#include <sys/stat.h>

#include <filesystem>

#include "base/error.h"
#include "base/limits.h"
#include "base/output_file.h"
#include "base/text.h"
#include "files/cache.h"

namespace perfsym::core {
namespace {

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
                     checksum(checksum(0, stored.first(size)), stored.last(size)), kInflatedEnding);
}

}  // namespace

SectionCache::SectionCache(std::string folder, FileAccess access)
    : folder_(std::move(folder)), access_(access), size_limit_(folder_.empty() ? 0 : cache_size_limit()) {}

void SectionCache::load(const ElfFile& file, std::string_view name) const {
  constexpr std::uint64_t kSmallestWorthIt = limits::kMebibyte;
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
  make_cache_folder(folder_);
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
