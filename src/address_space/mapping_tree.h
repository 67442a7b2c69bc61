#pragma once

#include <boost/smart_ptr/intrusive_ptr.hpp>

#include <memory>
#include <vector>

#include "address_space/mapping.h"

namespace perfsym::core {

/// Disjoint mappings in a persistent treap: a copy costs nothing and never changes, and a change takes O(log n).
class MappingTree {
 public:
  /// Takes exactly the bytes that it covers from older mappings.
  void insert(const Mapping& mapping);
  void erase(RuntimeAddress start, RuntimeAddress end);

  [[nodiscard]] bool empty() const { return root_ == nullptr; }
  /// The result lives as long as this tree is unchanged, or a copy of it.
  [[nodiscard]] const Mapping* find(RuntimeAddress address) const;
  /// Those that overlap `[start, end)`, whole and in order.
  [[nodiscard]] std::vector<Mapping> overlapping(RuntimeAddress start, RuntimeAddress end) const;

  struct Node;

 private:
  void replace(RuntimeAddress start, RuntimeAddress end, const Mapping* mapping);

  friend void intrusive_ptr_add_ref(Node* node);
  friend void intrusive_ptr_release(Node* node);

  boost::intrusive_ptr<Node> root_;
};

}  // namespace perfsym::core
