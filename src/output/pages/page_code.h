#pragma once

#include "output/pages/page_tables.h"

namespace perfsym::core {

/// For each file that can be read, the lines around those in the profile's stacks.
std::vector<JsonObject> source_excerpts(const Profile& profile, PageTables& tables);
/// The instructions of the costliest functions. Each place gets its listing, from 1, and its row there in `tables`.
std::vector<JsonObject> instruction_listings(const Profile& profile, PageTables& tables,
                                             std::vector<std::string>& warnings);

}  // namespace perfsym::core
