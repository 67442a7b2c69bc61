#pragma once

#include "files/file_finder.h"
#include "image/image.h"
#include "symbols/debug_info.h"

namespace perfsym::core {

/// Keeps an index of each large compressed debug file on disk, so that it need not be inflated again. It is only ever a
/// help: what fails is done without it. Safe on any thread, and beside other processes.
class IndexCache {
 public:
  /// Gives null if the DWARF cannot be read.
  using ReadDwarf = std::function<std::unique_ptr<DebugInfo>()>;

  /// Throws Error if PERFSYM_CACHE_SIZE is no size.
  explicit IndexCache(FileFinder& finder);
  IndexCache(const IndexCache&) = delete;
  IndexCache& operator=(const IndexCache&) = delete;
  /// Writes the indexes that were not deferred.
  ~IndexCache();

  /// Without a sound index it calls `read_dwarf`, and has one written for later runs.
  std::unique_ptr<DebugInfo> open(const Image& image, const ElfFile& file, ReadDwarf read_dwarf);

 private:
  void write_later(const std::string& path, std::function<void()> write);

  FileFinder& finder_;
  std::uint64_t size_limit_;
  std::mutex mutex_;
  std::vector<std::function<void()>> unwritten_;
};

}  // namespace perfsym::core
