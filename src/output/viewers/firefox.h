#pragma once

#include <functional>

#include "store/profile.h"

namespace perfsym::core {

/// The Firefox Profiler's processed format, version 55, from a profile with a timeline. Each event of each thread is a
/// track.
void write_firefox_profile(const Profile& profile, unsigned jobs, const std::function<void(std::string_view)>& write);

}  // namespace perfsym::core
