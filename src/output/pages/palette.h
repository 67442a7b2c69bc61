#pragma once

#include <string>
#include <utility>
#include <vector>

#include "query/call_tree.h"

/// The colours of flame graphs, as CSS.
namespace perfsym::core {

/// The hue tells the kind, and the shade varies with the name so that neighbours stand apart.
std::string color_of(const CallTree::Label& label);
/// Red for more, blue for less.
std::string color_of_change(std::uint64_t before, std::uint64_t after);
std::string_view name_of(CallTree::Kind kind);
/// For a page: by the name of each kind, and for "more", "the same" and "less".
std::string colors_json();
/// Names and colours.
std::vector<std::pair<std::string_view, std::string>> legend(bool is_comparison);

}  // namespace perfsym::core
