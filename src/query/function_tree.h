#pragma once

#include "query/ranking.h"

namespace perfsym::core {

/// The rows of a tree, each before those below it, and the costliest of siblings first. It starts at the outermost
/// frames, or next to each frame in a `chosen` group. A row is a path of calls. Its `self` runs in the innermost
/// function of that path, which for callers is the chosen one. Stacks in which a chosen frame has no neighbour go to a
/// row named "[no caller]" or "[self]".
std::vector<Share> function_tree(const Profile& profile, const FrameGroups& groups, const Question& question,
                                 const Whole& whole, const Rows<GroupId, bool>& chosen);

}  // namespace perfsym::core
