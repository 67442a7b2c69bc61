#pragma once

#include "store/profile.h"
#include "tables/data_table.h"

namespace perfsym::core {

inline constexpr int kTablesVersion = 1;

/// `samples`, `stacks`, `frames`, `threads`, `events` and `recordings`, as docs/tables.md has them. The profile needs
/// its timeline.
std::vector<DataTable> profile_tables(const Profile& profile, unsigned jobs);

}  // namespace perfsym::core
