#pragma once

#include "base/output_file.h"
#include "output/code/listing.h"
#include "session/session.h"
#include "store/profile.h"

namespace perfsym::core {

/// Lists each sampled function of this name, with the samples on its instructions. Throws Error if there is none.
void write_annotation(Session& session, const Profile& profile, const Event* event, std::string_view name,
                      const ListingOptions& options, OutputFile& output);

}  // namespace perfsym::core
