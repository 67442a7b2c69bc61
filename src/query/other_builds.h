#pragma once

#include "store/profile.h"

namespace perfsym::core {

/// An address stands for one function only in one build. This takes their titles from the functions that are told
/// apart only by their extents, where the profile has other builds of their file. In a comparison, whose later side
/// starts with that recording, it also does so where only one side has the file.
void join_unknown_of_other_builds(Profile& profile, std::optional<std::uint32_t> later_side = {});

}  // namespace perfsym::core
