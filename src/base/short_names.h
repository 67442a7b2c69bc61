#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace perfsym::core {

/// The columns that valid UTF-8 takes. East Asian characters take two.
std::size_t display_width(std::string_view text);
/// "std::vector::at" for "std::vector<int>::at".
std::string without_template_arguments(std::string_view name);
/// Fits valid UTF-8 into `width` columns. Template arguments go first, from the innermost; then outer scopes; then the
/// middle.
std::string shortened(std::string_view name, std::size_t width);
/// Each in its own width. Names that differ still do: they end in a word by which they differ, or else in a number.
std::vector<std::string> distinctly_shortened(std::span<const std::string> names, std::span<const std::size_t> widths);

}  // namespace perfsym::core
