#pragma once

#include <string>

#include "recording/metadata.h"

namespace perfsym::core {

/// The comment block of `perf script --header`.
std::string header_text(const Metadata& metadata);
/// "2026-01-04 16:45:49.900457" in local time, for a time on the recording's clock.
std::string time_of_day(const ClockReference& clock, std::uint64_t time, bool has_nanoseconds);

}  // namespace perfsym::core
