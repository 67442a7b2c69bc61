#include "address_space/mapping_tree.h"

#include <array>
#include <atomic>
#include <random>

#include "base/bytes.h"

namespace perfsym::core {

struct MappingTree::Node {
  Node(const Mapping& held, std::uint64_t its_priority) : priority(its_priority), mapping(held) {}

  std::atomic<std::uint64_t> owners = 0;
  boost::intrusive_ptr<Node> left;
  boost::intrusive_ptr<Node> right;
  std::uint64_t priority;
  Mapping mapping;
};

void intrusive_ptr_add_ref(MappingTree::Node* node) { node->owners.fetch_add(1, std::memory_order_relaxed); }

void intrusive_ptr_release(MappingTree::Node* node) {
  if (node->owners.fetch_sub(1, std::memory_order_acq_rel) == 1) delete node;
}

namespace {

using TreeNode = MappingTree::Node;
using TreeRef = boost::intrusive_ptr<TreeNode>;

/// The shape of the tree never shows, and a secret seed keeps a crafted recording from making it a list.
std::uint64_t priority_of(RuntimeAddress start) {
  static const std::uint64_t seed = std::random_device()();
  std::uint64_t mixed = (start.value ^ seed) * 0x9e3779b97f4a7c15;
  mixed = (mixed ^ mixed >> 30U) * 0xbf58476d1ce4e5b9;
  mixed = (mixed ^ mixed >> 27U) * 0x94d049bb133111eb;
  return mixed ^ mixed >> 31U;
}

TreeRef leaf(const Mapping& mapping) { return new TreeNode(mapping, priority_of(mapping.start)); }

/// Replaces the node with a copy if a snapshot has it too. The nodes above it must have been through this.
TreeNode& own(TreeRef& tree) {
  if (tree->owners.load(std::memory_order_acquire) > 1) {
    TreeRef copy = new TreeNode(tree->mapping, tree->priority);
    copy->left = tree->left;
    copy->right = tree->right;
    tree = std::move(copy);
  }
  return *tree;
}

/// Leaves the mappings that are low in `tree`, and returns the others.
template <class IsLow>
TreeRef split_off(TreeRef& tree, IsLow is_low) {
  if (!tree) return nullptr;
  if (is_low(tree->mapping)) return split_off(own(tree).right, is_low);
  TreeRef high = std::move(tree);
  tree = std::move(own(high).left);
  high->left = split_off(tree, is_low);
  return high;
}

TreeRef joined(TreeRef low, TreeRef high) {
  if (!low) return high;
  if (!high) return low;
  if (low->priority > high->priority) {
    TreeRef& right = own(low).right;
    right = joined(std::move(right), std::move(high));
    return low;
  }
  TreeRef& left = own(high).left;
  left = joined(std::move(low), std::move(left));
  return high;
}

/// Puts `fresh` in place of all that overlaps `[start, end)`. Splitting starts as deep as it can, so that each node
/// above is visited once.
void replace_in(TreeRef& tree, RuntimeAddress start, RuntimeAddress end, TreeRef fresh) {
  TreeRef* place = &tree;
  while (*place && (!fresh || (*place)->priority > fresh->priority)) {
    const bool is_below = (*place)->mapping.end <= start;
    if (!is_below && (*place)->mapping.start < end) break;
    place = is_below ? &own(*place).right : &own(*place).left;
  }
  TreeRef covered = split_off(*place, [&](const Mapping& mapping) { return mapping.end <= start; });
  TreeRef above = split_off(covered, [&](const Mapping& mapping) { return mapping.start < end; });
  *place = joined(joined(std::move(*place), std::move(fresh)), std::move(above));
}

void collect(const TreeRef& tree, RuntimeAddress start, RuntimeAddress end, std::vector<Mapping>& found) {
  if (!tree) return;
  if (tree->mapping.start > start) collect(tree->left, start, end, found);
  if (tree->mapping.end > start && tree->mapping.start < end) found.push_back(tree->mapping);
  if (tree->mapping.end < end) collect(tree->right, start, end, found);
}

}  // namespace

void MappingTree::insert(const Mapping& mapping) { replace(mapping.start, mapping.end, &mapping); }

void MappingTree::erase(RuntimeAddress start, RuntimeAddress end) { replace(start, end, nullptr); }

void MappingTree::replace(RuntimeAddress start, RuntimeAddress end, const Mapping* mapping) {
  if (start >= end) return;
  std::array<TreeRef, 3> fresh;
  if (const Mapping* cut = find(start); cut != nullptr && cut->start < start)
    fresh[0] = leaf(cut->part(cut->start, start));
  if (mapping != nullptr) fresh[1] = leaf(*mapping);
  if (const Mapping* cut = find(end); cut != nullptr && cut->start < end) fresh[2] = leaf(cut->part(end, cut->end));
  replace_in(root_, start, end, joined(joined(std::move(fresh[0]), std::move(fresh[1])), std::move(fresh[2])));
}

const Mapping* MappingTree::find(RuntimeAddress address) const {
  for (const Node* node = root_.get(); node != nullptr;) {
    // A change follows a search, and copying a node touches both its children.
    prefetch_at(node->left.get());
    prefetch_at(node->right.get());
    if (address < node->mapping.start) {
      node = node->left.get();
    } else if (address >= node->mapping.end) {
      node = node->right.get();
    } else {
      return &node->mapping;
    }
  }
  return nullptr;
}

std::vector<Mapping> MappingTree::overlapping(RuntimeAddress start, RuntimeAddress end) const {
  std::vector<Mapping> found;
  collect(root_, start, end, found);
  return found;
}

}  // namespace perfsym::core
