#pragma once

#include "output/report.h"
#include "query/delays.h"

namespace perfsym::core {

/// A table of waits or of calls. The first `detailed` then get their histogram, longest cases and wakers; for programs,
/// all do.
std::string delay_text(std::span<const Delay> delays, bool are_waits, std::size_t detailed, const TableStyle& style);

}  // namespace perfsym::core
