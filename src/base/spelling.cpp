#include "base/spelling.h"

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

namespace perfsym::core {

std::size_t typing_errors(std::string_view name, std::string_view typed) {
  std::vector<std::size_t> costs(typed.size() + 1);
  std::iota(costs.begin(), costs.end(), 0);
  std::size_t least = typed.size();
  for (const char letter : name) {
    for (std::size_t at = 1, diagonal = 0; at < costs.size(); ++at) {
      const std::size_t cost =
          std::min({costs[at] + 1, costs[at - 1] + 1, diagonal + (typed[at - 1] == letter ? 0 : 1)});
      diagonal = std::exchange(costs[at], cost);
    }
    least = std::min(least, costs.back());
  }
  return least;
}

std::string_view nearest_word(std::string_view typed, std::span<const std::string_view> words) {
  const auto distance = [&](std::string_view word) {
    return std::pair(typing_errors(word, typed), typing_errors(typed, word));
  };
  const auto nearest = std::ranges::min_element(words, {}, distance);
  return nearest != words.end() && distance(*nearest).first <= std::min<std::size_t>(2, typed.size() / 2) ? *nearest
                                                                                                          : "";
}

}  // namespace perfsym::core
