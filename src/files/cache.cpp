#include "files/cache.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <re2/re2.h>
#include <sys/stat.h>

#include <cmath>
#include <filesystem>
#include <tuple>

#include "base/error.h"
#include "base/limits.h"
#include "base/one_of.h"
#include "base/output_file.h"
#include "base/text.h"

namespace perfsym::core {
namespace {

constexpr std::string_view kBinaryEnding = ".binary";

}  // namespace

std::string usual_cache_folder() {
  if (const std::string folder = environment("XDG_CACHE_HOME"); folder.starts_with('/')) return folder + "/perfsym";
  return environment("HOME").empty() ? "" : environment("HOME") + "/.cache/perfsym";
}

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

void make_cache_folder(const std::string& folder) {
  // Programs and their debug information may be private.
  if (std::error_code ignored; std::filesystem::create_directories(folder, ignored)) chmod(folder.c_str(), S_IRWXU);
}

void trim_cache(const std::string& folder, std::uint64_t limit) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  std::vector<std::tuple<fs::file_time_type, std::uintmax_t, fs::path>> entries;
  for (fs::directory_iterator entry(folder, ignored), end; entry != end; entry.increment(ignored)) {
    const std::uintmax_t size = entry->file_size(ignored);
    if (!ignored &&
        is_one_of(entry->path().extension().native(), kIndexEnding, kBinaryEnding, OutputFile::kDraftEnding))
      entries.emplace_back(entry->last_write_time(ignored), size, entry->path());
  }
  std::ranges::sort(entries, std::greater());
  std::uint64_t used = 0;
  for (const auto& [time, size, path] : entries) {
    used += size;
    if (used > limit) fs::remove(path, ignored);
  }
}

std::string kept_binary_path(const std::string& folder, const BuildId& id) {
  return fmt::format("{}/{}{}", folder, id.hex().substr(0, 40), kBinaryEnding);
}

void keep_binaries(const FileFinder& finder) {
  const std::string& folder = finder.options().cache_folder;
  if (folder.empty()) return;
  const std::uint64_t limit = cache_size_limit();
  for (const Search* search : finder.searches()) {
    if (search->request.role != FileRole::binary || !search->elf || search->elf->build_id().empty()) continue;
    const Bytes content = search->elf->own_bytes();
    const std::string path = kept_binary_path(folder, search->elf->build_id());
    // A stripped copy has the same id.
    if (content.size() > limit / 2 || (FileStamp::of(path).value_or(FileStamp()).size >= content.size() &&
                                       utimensat(AT_FDCWD, path.c_str(), nullptr, 0) == 0))
      continue;
    try {
      make_cache_folder(folder);
      OutputFile copy(path, {.is_private = true});
      copy.write(as_text(content));
      copy.commit();
    } catch (const FileError&) {
      break;
    }
  }
  trim_cache(folder, limit);
}

}  // namespace perfsym::core
