#pragma once

#include <string>

#include "recording/metadata.h"
#include "store/profile.h"

namespace perfsym::core {

/// The Firefox Profiler's processed format, version 55, from a profile with a timeline. Each event of each thread is a
/// track.
std::string firefox_profile(Profile profile, const Metadata& metadata);

}  // namespace perfsym::core
