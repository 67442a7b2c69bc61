#pragma once

#include "code/code_knowledge.h"
#include "output/code/listing.h"
#include "store/profile.h"

namespace perfsym::core {

/// Lists the lines of a source file, or the lines and instructions of each function and inlined copy that `name` means,
/// with what they cost. Throws Error if there is none.
std::string annotation_text(CodeKnowledge& code, const Profile& profile, const Event* event, std::string_view name,
                            const ListingOptions& options);

}  // namespace perfsym::core
