#pragma once

#include <map>
#include <string>

#include "machine/change.h"
#include "store/profile.h"

namespace perfsym::core {

/// Each stack has two values for every event, so later events are left out.
inline constexpr std::size_t kMostPprofEvents = 1024;

/// Each image's first mapping of each executable part of it. All processes share these in the output.
using FirstMappings = std::map<std::pair<std::uint32_t, FileOffset>, Mapping>;
void note_first_mapping(const Change& change, FirstMappings& mappings);

/// A gzipped `perftools.profiles.Profile` with all events.
std::string pprof_profile(Profile profile, const FirstMappings& mappings, unsigned jobs);

}  // namespace perfsym::core
