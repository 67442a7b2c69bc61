#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "base/hash_map.h"
#include "symbols/symbolizer.h"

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

/// Frames with one key have the same texts, which spares comparing those for most.
using FrameKey = std::tuple<const Image*, const char*, const char*, const char*, std::uint32_t>;
inline FrameKey key_of(const Location& location, const SourceFrame& frame) {
  return {location.image, frame.stored_name.data(), frame.title.data(), frame.position.file.data(),
          frame.declaration_line};
}

}  // namespace perfsym::core
