#pragma once

#include <string>

#include "store/profile.h"

namespace perfsym::core {

/// The Firefox Profiler's processed format, version 55, from a profile with a timeline. Each event of each thread is a
/// track.
std::string firefox_profile(Profile profile);

}  // namespace perfsym::core
