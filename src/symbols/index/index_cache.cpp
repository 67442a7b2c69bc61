#include "symbols/index/index_cache.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"
#include "files/cache.h"
#include "symbols/companion_files.h"
#include "symbols/index/format.h"
#include "symbols/index/reader.h"
#include "symbols/index/writer.h"

namespace perfsym::core {
namespace {

/// Turns to the DWARF for what the index does not cover, and for everything once it has proved damaged.
class IndexedDebugInfo final : public DebugInfo {
 public:
  IndexedDebugInfo(Blob index, IndexCache::ReadDwarf read_dwarf, std::function<void()> on_damage)
      : index_(std::move(index)), read_dwarf_(std::move(read_dwarf)), on_damage_(std::move(on_damage)) {}

  [[nodiscard]] std::vector<Frame> frames_at(ElfAddress address, bool with_lines) const override {
    return ask(&DebugInfo::frames_at, address, with_lines);
  }
  [[nodiscard]] std::string_view enclosing_function(ElfAddress address, std::size_t depth) const override {
    return ask(&DebugInfo::enclosing_function, address, depth);
  }
  [[nodiscard]] std::string declaration_file(ElfAddress address, std::size_t depth) const override {
    return ask(&DebugInfo::declaration_file, address, depth);
  }
  [[nodiscard]] std::optional<std::vector<dwarf::TailCall>> tail_calls_at(ElfAddress address) const override {
    return ask(&DebugInfo::tail_calls_at, address);
  }

 private:
  template <class Answer, class... More>
  Answer ask(Answer (DebugInfo::*question)(ElfAddress, More...) const, ElfAddress address, More... more) const {
    try {
      if (!is_damaged_ && index_.covers(address)) return (index_.*question)(address, more...);
    } catch (const CorruptInput&) {
      if (!is_damaged_.exchange(true)) on_damage_();
    }
    const DebugInfo* dwarf = dwarf_.get(read_dwarf_).get();
    return dwarf == nullptr ? Answer() : (dwarf->*question)(address, more...);
  }

  debug_index::Reader index_;
  IndexCache::ReadDwarf read_dwarf_;
  std::function<void()> on_damage_;
  mutable std::atomic<bool> is_damaged_ = false;
  Lazy<std::unique_ptr<DebugInfo>> dwarf_;
};

/// Files of one build differ after dwz, say. A compressed stream ends in a checksum or in the last of its content.
std::string entry_name(const ElfFile& file) {
  constexpr std::size_t kCompared = 256;
  std::uint32_t sum = 0;
  for (const Section& section : file.sections()) {
    if (!section.name.starts_with(".debug_")) continue;
    const Bytes stored = file.stored_bytes(section);
    sum = debug_index::checksum(stored.last(std::min(kCompared, stored.size())),
                                sum + static_cast<std::uint32_t>(stored.size()));
  }
  return fmt::format("{}-{:08x}-{}{}", file.build_id().hex().substr(0, 64), sum, debug_index::kVersion, kIndexEnding);
}

/// Fills an empty entry. It makes no name, so that whoever removes the folder meanwhile finds nothing new in it. It
/// holds all that it needs, as it may outlast the session.
struct IndexJob {
  struct Removed {};

  void operator()() const try {
    const File entry(::open(path.c_str(), O_WRONLY | O_NOFOLLOW | O_CLOEXEC), path);
    if (flock(entry.descriptor(), LOCK_EX | LOCK_NB) != 0 || entry.size() > 0) return;
    debug_index::write_index(*file, supplement.get(), [&](std::string_view piece) {
      if (struct stat status{}; fstat(entry.descriptor(), &status) != 0 || status.st_nlink == 0) throw Removed();
      entry.write(as_bytes(piece));
    });
    trim_cache(std::string(folder_of(path)), size_limit);
  } catch (const Removed&) {
    return;
  } catch (const Error&) {
    unlink(path.c_str());  // a full disk only costs time
  }

  std::shared_ptr<const ElfFile> file;
  std::shared_ptr<const ElfFile> supplement;
  std::string path;
  std::uint64_t size_limit;
};

}  // namespace

IndexCache::IndexCache(FileFinder& finder)
    : finder_(finder), size_limit_(finder.options().cache_folder.empty() ? 0 : cache_size_limit()) {}

IndexCache::~IndexCache() {
  for (const auto& write : unwritten_) write();
}

void IndexCache::write_later(const std::string& path, std::function<void()> write) {
  make_cache_folder(finder_.options().cache_folder);
  const File entry(::open(path.c_str(), O_CREAT | O_WRONLY | O_NOFOLLOW | O_CLOEXEC, S_IRUSR | S_IWUSR), path);
  if (entry.descriptor() < 0) return;
  if (defer_cache_work != nullptr) return defer_cache_work(std::move(write));
  const std::lock_guard lock(mutex_);
  unwritten_.push_back(std::move(write));
}

std::unique_ptr<DebugInfo> IndexCache::open(const Image& image, const ElfFile& file, ReadDwarf read_dwarf) {
  constexpr std::uint64_t kSmallestWorthIt = limits::kMebibyte;
  const Section* largest = file.section(".debug_info");
  // An index is smaller than that section.
  if (largest == nullptr || (largest->flags & SHF_COMPRESSED) == 0 || largest->size < kSmallestWorthIt ||
      largest->size > size_limit_ || file.build_id().empty() || file.is_relocatable())
    return read_dwarf();
  const std::string& folder = finder_.options().cache_folder;
  IndexJob job{file.shared_from_this(), nullptr, fmt::format("{}/{}", folder, entry_name(file)), size_limit_};

  try {
    // The search is noted for archives and warnings, even if the index answers.
    if (needs_supplement(file)) {
      const ElfFile* supplement = find_supplement(image, file, finder_);
      if (supplement == nullptr) return read_dwarf();
      job.supplement = supplement->shared_from_this();
    }
  } catch (const CorruptInput&) {
    return read_dwarf();
  }
  const auto rebuild = [this, job] {
    unlink(job.path.c_str());
    write_later(job.path, job);
  };
  try {
    const File entry = File::open_regular(job.path);
    const bool is_being_written = flock(entry.descriptor(), LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    if (is_being_written) return read_dwarf();
    flock(entry.descriptor(), LOCK_UN);
    if (entry.size() == 0) throw FileError(job.path, ENODATA);
    // By its time of change, since many systems keep none of access.
    futimens(entry.descriptor(), nullptr);
    return std::make_unique<IndexedDebugInfo>(Blob::of_file(entry, finder_.options().access), read_dwarf, rebuild);
  } catch (const CorruptInput&) {
    rebuild();
  } catch (const Error&) {
    write_later(job.path, job);
  }
  return read_dwarf();
}

}  // namespace perfsym::core
