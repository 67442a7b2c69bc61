#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "base/hash_map.h"

namespace perfsym::core {

/// Numbers keys from 0 as they first appear.
template <class Key>
class Numbering {
 public:
  /// `define(number)` is called for a new key, and must not use this numbering.
  template <class Define>
  std::uint32_t of(const Key& key, Define define) {
    const auto [entry, is_new] = numbers_.try_emplace(key, static_cast<std::uint32_t>(numbers_.size()));
    if (is_new) define(entry->second);
    return entry->second;
  }
  [[nodiscard]] std::size_t size() const { return numbers_.size(); }

 private:
  HashMap<Key, std::uint32_t> numbers_;
};

}  // namespace perfsym::core
