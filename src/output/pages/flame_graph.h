#pragma once

#include <string>

#include "output/wording.h"
#include "query/call_tree.h"

namespace perfsym::core {

struct FlameGraph {
  /// The side of the tree that is shown. In a comparison it is the later run, and side 0 the earlier.
  [[nodiscard]] unsigned side() const { return is_comparison ? 1 : 0; }

  const CallTree& tree;  ///< Sorted.
  std::string title;
  Unit unit = Unit::samples;
  std::vector<std::string> warnings;
  bool is_comparison = false;
};

std::string flame_graph_svg(const FlameGraph& graph);

}  // namespace perfsym::core
