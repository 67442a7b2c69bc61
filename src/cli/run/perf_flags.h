#pragma once

#include <string>
#include <vector>

namespace perfsym::core {

struct RecorderOptions {
  [[nodiscard]] bool passes(std::initializer_list<std::string_view> options) const;

  unsigned rate = 999;
  bool wants_waits = false;
  std::vector<std::string> passed_on;  ///< Each takes the place of what would be chosen for it.
};

struct PerfFlags {
  std::vector<std::string> words;
  std::string lacks;  ///< What a better choice would have recorded, for the user; or "".
};

/// The options of `perf record` to try on this machine, the best first. Throws Error if there is no perf, or if the
/// user may not record.
std::vector<PerfFlags> perf_flags_for(const RecorderOptions& options);

}  // namespace perfsym::core
