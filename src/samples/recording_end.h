#pragma once

#include "base/diagnostics.h"
#include "recording/recording.h"

namespace perfsym::core {

/// When a recording of processes that were already running has ended, given the time of its last record. perf does not
/// store that, and a process that sleeps leaves no record, so it may be inferred from the file's time, with a warning.
std::uint64_t end_of_recording(const Recording& recording, std::uint64_t last_time, Diagnostics& diagnostics);

}  // namespace perfsym::core
