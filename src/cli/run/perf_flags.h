#pragma once

#include "record/recorder.h"

namespace perfsym::core {

/// Whether one of these is among the options for perf.
bool passes(const RecorderOptions& options, std::initializer_list<std::string_view> names);

struct PerfFlags {
  std::vector<std::string> words;
  std::string lacks;  ///< What a better choice would have recorded, for the user; or "".
};

/// The options of `perf record` to try on this machine, the best first. Throws Error if there is no perf, or if the
/// user may not record.
std::vector<PerfFlags> perf_flags_for(const RecorderOptions& options);
/// Returns once it records. Throws Error.
std::shared_ptr<Recorder> start_perf(RecorderOptions options);

}  // namespace perfsym::core
