#include "address_space/mapping_tree.h"

#include <array>
#include <random>

namespace perfsym::core {

struct MappingTree::Node {
  std::shared_ptr<const Node> left;
  std::shared_ptr<const Node> right;
  std::uint64_t priority;
  Mapping mapping;
};

namespace {

using TreeNode = MappingTree::Node;
using TreeRef = std::shared_ptr<const TreeNode>;

/// The shape of the tree never shows, and a secret seed keeps a crafted recording from making it a list.
std::uint64_t priority_of(RuntimeAddress start) {
  static const std::uint64_t seed = std::random_device()();
  std::uint64_t mixed = (start.value ^ seed) * 0x9e3779b97f4a7c15;
  mixed = (mixed ^ mixed >> 30U) * 0xbf58476d1ce4e5b9;
  mixed = (mixed ^ mixed >> 27U) * 0x94d049bb133111eb;
  return mixed ^ mixed >> 31U;
}

TreeRef leaf(const Mapping& mapping) {
  return std::make_shared<const TreeNode>(TreeNode{nullptr, nullptr, priority_of(mapping.start), mapping});
}

TreeRef with_children(const TreeNode& node, TreeRef left, TreeRef right) {
  return std::make_shared<const TreeNode>(TreeNode{std::move(left), std::move(right), node.priority, node.mapping});
}

/// The mappings that lie wholly below `limit`.
TreeRef below(const TreeRef& tree, RuntimeAddress limit) {
  if (!tree) return nullptr;
  if (tree->mapping.end > limit) return below(tree->left, limit);
  TreeRef right = below(tree->right, limit);
  return right == tree->right ? tree : with_children(*tree, tree->left, std::move(right));
}

/// The mappings that start at `limit` or above.
TreeRef from(const TreeRef& tree, RuntimeAddress limit) {
  if (!tree) return nullptr;
  if (tree->mapping.start < limit) return from(tree->right, limit);
  TreeRef left = from(tree->left, limit);
  return left == tree->left ? tree : with_children(*tree, std::move(left), tree->right);
}

TreeRef joined(const TreeRef& low, const TreeRef& high) {
  if (!low || !high) return low ? low : high;
  if (low->priority > high->priority) return with_children(*low, low->left, joined(low->right, high));
  return with_children(*high, joined(low, high->left), high->right);
}

/// Puts `fresh` in place of all that overlaps `[start, end)`. Splitting starts as deep as it can, so that each node
/// above is copied once.
TreeRef replaced(const TreeRef& tree, RuntimeAddress start, RuntimeAddress end, const TreeRef& fresh) {
  if (tree && (!fresh || tree->priority > fresh->priority)) {
    if (tree->mapping.end <= start) return with_children(*tree, tree->left, replaced(tree->right, start, end, fresh));
    if (tree->mapping.start >= end) return with_children(*tree, replaced(tree->left, start, end, fresh), tree->right);
  }
  return joined(joined(below(tree, start), fresh), from(tree, end));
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
  root_ = replaced(root_, start, end, joined(joined(fresh[0], fresh[1]), fresh[2]));
}

const Mapping* MappingTree::find(RuntimeAddress address) const {
  for (const Node* node = root_.get(); node != nullptr;) {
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
