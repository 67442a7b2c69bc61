#pragma once

#include <map>
#include <optional>
#include <string>

#include "base/blob.h"
#include "base/build_id.h"

/// Facts about the machine that perfsym runs on, to tell whether it is the one that was recorded.
namespace perfsym::core {

/// What a recording says about the system that it was made on.
struct RecordedSystem {
  static RecordedSystem this_machine();

  /// Whether the host name and the kernel's release are those of this machine.
  [[nodiscard]] bool looks_like_this_machine() const;
  [[nodiscard]] bool is_other_machine() const { return !hostname.empty() && !looks_like_this_machine(); }
  /// Whether a process that started after the recording has this pid.
  [[nodiscard]] bool is_pid_reused(std::int32_t pid) const;
  /// Whether `pid` is still the process that was recorded.
  [[nodiscard]] bool still_runs(std::int32_t pid) const;

  std::string hostname;
  std::string os_release;
  std::string architecture;
  std::int64_t finished = 0;  ///< In nanoseconds since 1970; 0 if that is unknown, or still to come.
  std::map<std::string, std::uint64_t> rewritten_files;  ///< As in a recording's metadata.
  std::string jit_folder;                                ///< Where `run` has kept its perf maps and jitdumps, or "".
};

inline std::string jit_folder_of(const std::string& recording) { return recording + ".jit"; }

BuildId running_kernel_build_id();
/// Empty if there is none.
Blob running_vdso();
BuildId running_vdso_build_id();
/// Whether a live process sees other files than this one does.
bool has_own_root(std::int32_t pid);
/// A path in /proc that leads to a file which a live process has mapped, though it may have no name left. `inode` may
/// be 0.
std::optional<std::string> path_through_process(std::int32_t pid, std::string_view path, std::uint64_t inode);
/// The pid that a live process sees as its own.
std::int32_t pid_in_own_namespace(std::int32_t pid);

}  // namespace perfsym::core
