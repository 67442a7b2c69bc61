#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/blob.h"

namespace perfsym::core {

struct FoundFile;

struct KernelFiles {
  friend bool operator==(const KernelFiles&, const KernelFiles&) = default;

  std::string vmlinux;
  std::string kallsyms;
  std::string modules;  ///< A copy of /proc/modules.
};

/// Bytes so far and in all (0 if unknown) of a download for the named file.
using DownloadProgress = std::function<void(const std::string& name, std::uint64_t done, std::uint64_t total)>;

/// Where the user says that files are. Empty texts mean the usual places.
struct SearchOptions {
  std::string symfs;
  std::string build_id_folder;
  std::string cache_folder;  ///< perfsym's own, or "" for none.
  std::vector<std::string> debug_folders;
  std::vector<std::string> binary_folders;
  std::string perf_map_folder;
  KernelFiles host;
  KernelFiles guest;
  std::string guest_mount;
  bool use_debuginfod = true;
  bool follows_jitdumps = false;  ///< They are read on as they grow. Only with one job.
  DownloadProgress on_download;
  /// The last resort: what an earlier pass over the same recording has found, by its name.
  std::shared_ptr<const std::multimap<std::string, FoundFile>> held_files;
  FileAccess access = FileAccess::read;
};

}  // namespace perfsym::core
