#pragma once

#include "store/profile.h"

namespace perfsym::core {

/// A gzipped `perftools.profiles.Profile` with all events. All processes share the binaries' mappings. Throws Error.
std::string pprof_profile(Profile& profile, unsigned jobs);

}  // namespace perfsym::core
