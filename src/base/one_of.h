#pragma once

namespace perfsym::core {

template <class Value, class... Choices>
constexpr bool is_one_of(Value value, Choices... choices) {
  return ((value == choices) || ...);
}

}  // namespace perfsym::core
