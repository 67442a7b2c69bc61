#pragma once

#include <span>
#include <string_view>

namespace perfsym::core {

/// The fewest characters to change for `typed` to be a part of `name`.
std::size_t typing_errors(std::string_view name, std::string_view typed);
/// The word that was most likely meant, or "" if none is near.
std::string_view nearest_word(std::string_view typed, std::span<const std::string_view> words);

}  // namespace perfsym::core
