#pragma once

#include "store/profile.h"

namespace perfsym::core {

/// If the timeline has more samples than `most`, merges neighbours of one root until about so many are left. Each takes
/// the period of those that it stands for, so threads keep their sums. Returns how many those are for each, or nothing
/// if all numbers stay exact.
std::vector<std::uint32_t> thin_timeline(Profile& profile, std::size_t most);

}  // namespace perfsym::core
