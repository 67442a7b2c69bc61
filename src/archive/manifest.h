#pragma once

#include <string>
#include <vector>

#include "files/file_finder.h"

namespace perfsym::core {

/// The first member of an archive. docs/formats.md describes it.
struct Manifest {
  static constexpr std::string_view kMember = "manifest.json";
  static constexpr unsigned kVersion = 1;

  struct Entry {
    FileRequest request;
    std::string origin;  ///< Where the file was found.
    std::string member;
    bool has_recorded_inode = false;
    bool is_proven = false;
  };

  /// Throws Error.
  static Manifest parse(std::string_view text);
  [[nodiscard]] std::string text() const;

  std::vector<std::string> recording;  ///< The main file's member, then those of a folder's other parts.
  std::vector<Entry> files;
  std::string guest_mount;
  std::map<std::string, std::uint64_t> rewritten_files;
};

}  // namespace perfsym::core
