#pragma once

#include "base/output_file.h"
#include "code/code_knowledge.h"
#include "output/code/listing.h"
#include "store/profile.h"

namespace perfsym::core {

/// Lists each sampled function of this name, with the samples on its instructions. Throws Error if there is none.
void write_annotation(CodeKnowledge& code, const std::string& recording, const Profile& profile, const Event* event,
                      std::string_view name, const ListingOptions& options, OutputFile& output);

}  // namespace perfsym::core
