#pragma once

#include <optional>
#include <string>

#include "base/blob.h"
#include "base/build_id.h"

/// Facts about the machine that perfsym runs on, to tell whether it is the one that was recorded.
namespace perfsym::core {

/// What a recording says about the system that it was made on.
struct RecordedSystem {
  /// Whether the host name and the kernel's release are those of this machine.
  [[nodiscard]] bool looks_like_this_machine() const;
  /// Whether `pid` is still the process that was recorded.
  [[nodiscard]] bool still_runs(std::int32_t pid) const;

  std::string hostname;
  std::string os_release;
  std::string architecture;
  std::int64_t finished = 0;  ///< In seconds since 1970; 0 if it is still going on.
};

BuildId running_kernel_build_id();
/// Empty if there is none.
Blob running_vdso();
/// The pid that a live process sees as its own.
std::int32_t pid_in_own_namespace(std::int32_t pid);

}  // namespace perfsym::core
