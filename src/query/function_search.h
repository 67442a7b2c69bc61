#pragma once

#include "query/frame_groups.h"

namespace perfsym::core {

struct FoundFunction {
  std::string name;
  Rows<GroupId, bool> groups;  ///< Which of them are it.
};

/// Finds the function of the first chosen event's stacks that a user means: by its name or any alias, else by its
/// unqualified name, else by a part of its name. Throws Error with the nearest candidates if that gives none or
/// several.
FoundFunction find_function(const Profile& profile, const FrameGroups& groups, std::string_view typed);

}  // namespace perfsym::core
