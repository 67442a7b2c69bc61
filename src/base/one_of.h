#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace perfsym::core {

template <class Value, class... Choices>
constexpr bool is_one_of(Value value, Choices... choices) {
  return ((value == choices) || ...);
}

/// The value of an enum whose `name_of` is `word`, which must not be empty.
template <class Enum>
std::optional<Enum> value_named(std::string_view word) {
  for (unsigned number = 0; number <= UINT8_MAX && !word.empty(); ++number) {
    if (name_of(static_cast<Enum>(number)) == word) return static_cast<Enum>(number);
  }
  return std::nullopt;
}

}  // namespace perfsym::core
