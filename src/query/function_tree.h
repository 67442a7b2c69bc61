#pragma once

#include "query/ranking.h"

namespace perfsym::core {

struct TreeShape {
  enum class Kind : std::uint8_t { whole, callers, callees };

  Kind kind = Kind::whole;
  std::size_t depth = SIZE_MAX;
  double least_percent = 0;  ///< Of the whole. Smaller rows are left out, with all below them.
  Weight weight = Weight::period;
};

/// The rows of a tree, each before those below it, and the costliest of siblings first. It starts at the outermost
/// frames, or next to each frame in a `chosen` group. A row is a path of calls. Its `self` runs in the innermost
/// function of that path, which for callers is the chosen one. Stacks in which a chosen frame has no neighbour go to a
/// row named "[no caller]" or "[self]".
Ranking function_tree(const Profile& profile, const FrameGroups& groups, const Event* event, const TreeShape& shape,
                      const std::vector<bool>& chosen);

}  // namespace perfsym::core
