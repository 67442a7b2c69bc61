#pragma once

#include "query/table.h"
#include "store/profile.h"

namespace perfsym::core {

inline constexpr int kTablesVersion = 1;

/// `samples`, `stacks`, `frames`, `threads`, `events` and `recordings`, as docs/tables.md has them. The profile needs
/// its timeline.
std::deque<Table> profile_tables(const Profile& profile, unsigned jobs);

/// The way back: adds such tables to a profile. With `is_one_recording`, all of theirs count as the one `name`. Throws
/// CorruptInput.
void add_stored_tables(Profile& profile, const std::deque<Table>& tables, const std::string& name,
                       bool is_one_recording);

}  // namespace perfsym::core
