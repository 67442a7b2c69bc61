#pragma once

#include "elf/elf_file.h"

namespace perfsym::core {

/// Keeps the inflated sections of large debug files on disk. It is only ever a help: what fails is done without it.
/// Safe on any thread, and beside other processes.
class SectionCache {
 public:
  /// With an empty `folder` it keeps nothing. Throws Error if PERFSYM_CACHE_SIZE is no size.
  SectionCache(std::string folder, FileAccess access);

  /// Makes `file` hold the content of a section. Throws CorruptInput.
  void load(const ElfFile& file, std::string_view name) const;

 private:
  [[nodiscard]] std::optional<Blob> read(const std::string& path) const;
  [[nodiscard]] std::optional<Blob> store(const std::string& path, const ElfFile& file, const Section& section) const;

  std::string folder_;
  FileAccess access_;
  std::uint64_t size_limit_;
};

}  // namespace perfsym::core
