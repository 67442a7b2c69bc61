#pragma once

#include <map>
#include <string>

#include "machine/change.h"
#include "store/profile.h"

namespace perfsym::core {

/// Each image's first mapping of each executable part of it. All processes share these in the output.
using FirstMappings = std::map<std::pair<std::uint32_t, FileOffset>, Mapping>;
void note_first_mapping(const Change& change, FirstMappings& mappings);

/// A gzipped `perftools.profiles.Profile` with all events. Throws Error.
std::string pprof_profile(Profile profile, const FirstMappings& mappings, unsigned jobs);

}  // namespace perfsym::core
