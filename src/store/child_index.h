#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "base/bytes.h"
#include "base/hash_map.h"

namespace perfsym::core {

/// Finds the children of a growing tree's nodes, which count from 0. Most nodes have one child, made right after
/// them, so keeping that one out of the hash table makes most steps read adjacent memory.
class ChildIndex {
 public:
  std::uint32_t add_root() {
    first_.emplace_back();
    return static_cast<std::uint32_t>(first_.size() - 1);
  }

  void reserve(std::size_t nodes) { first_.reserve(nodes); }

  void prefetch(std::uint32_t parent) const { prefetch_at(&first_[parent]); }

  /// The child, and whether it is new.
  std::pair<std::uint32_t, bool> find_or_add(std::uint32_t parent, std::uint32_t key) {
    const auto fresh = static_cast<std::uint32_t>(first_.size());
    Link& first = first_[parent];
    if (first.child == 0) {
      first = {key, fresh};
    } else if (first.key == key) {
      return {first.child, false};
    } else if (const auto [other, is_new] = others_.try_emplace(std::uint64_t{parent} << 32U | key, fresh); !is_new) {
      return {other->second, false};
    }
    return {add_root(), true};
  }

 private:
  struct Link {
    std::uint32_t key = 0;
    std::uint32_t child = 0;
  };

  std::vector<Link> first_;
  HashMap<std::uint64_t, std::uint32_t> others_;
};

}  // namespace perfsym::core
