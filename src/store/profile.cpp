#include "store/profile.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "base/text.h"

namespace perfsym::core {
namespace {

/// Sorts `items`, drops repeats and unused ones, and returns the new index of each old one.
template <class Item, class Less, class IsUsed>
std::vector<std::uint32_t> renumber(std::vector<Item>& items, Less less, IsUsed is_used) {
  std::vector<std::uint32_t> order;
  for (std::uint32_t index = 0; index < items.size(); ++index) {
    if (is_used(items[index])) order.push_back(index);
  }
  std::ranges::sort(order, [&](std::uint32_t a, std::uint32_t b) { return less(items[a], items[b]); });
  std::vector<Item> sorted;
  std::vector<std::uint32_t> new_index(items.size());
  for (const std::uint32_t index : order) {
    if (sorted.empty() || less(sorted.back(), items[index])) sorted.push_back(items[index]);
    new_index[index] = static_cast<std::uint32_t>(sorted.size() - 1);
  }
  items = std::move(sorted);
  return new_index;
}

}  // namespace

std::string Profile::name() const {
  return recordings.size() == 1 ? recordings.front().name : counted(recordings.size(), "recording");
}

const Profile::Root& Profile::stack_of(const Node& leaf, std::vector<std::uint32_t>& stack) const {
  stack.clear();
  const Node* node = &leaf;
  for (; !node->is_root(); node = &nodes[node->parent]) stack.push_back(node->item);
  return roots[node->item];
}

void Profile::for_each_stack(const StackVisitor& visit) const {
  std::vector<std::uint32_t> stack;
  for (const Node& leaf : nodes) {
    if (leaf.self.samples == 0) continue;
    const Root& root = stack_of(leaf, stack);
    visit(root, stack, leaf.self);
  }
}

std::vector<const Event*> Profile::events() const {
  std::map<std::uint32_t, const Event*> by_index;
  for (const Root& root : roots) by_index[root.event->index] = root.event;
  std::vector<const Event*> events;
  events.reserve(by_index.size());
  for (const auto& [index, event] : by_index) events.push_back(event);
  return events;
}

Cost Profile::cost_where(const RootTest& counts) const {
  Cost cost;
  std::vector<bool> is_counted(nodes.size());
  for (std::size_t index = 0; index < nodes.size(); ++index) {
    const Node& node = nodes[index];
    is_counted[index] = node.is_root() ? counts(roots[node.item]) : is_counted[node.parent];
    if (is_counted[index]) cost += node.self;
  }
  return cost;
}

std::vector<std::uint32_t> Profile::root_of_each_node() const {
  std::vector<std::uint32_t> found;
  found.reserve(nodes.size());
  for (const Node& node : nodes) found.push_back(node.is_root() ? node.item : found[node.parent]);
  return found;
}

const Profile::Root& Profile::stack_of(const Moment& moment, std::vector<std::uint32_t>& stack) const {
  return stack_of(moment.place == Moment::kNoPlace ? nodes[moment.caller] : Node{moment.caller, moment.place}, stack);
}

std::vector<Cost> Profile::totals() const {
  std::vector<Cost> sums(nodes.size());
  for (std::size_t index = nodes.size(); index-- > 0;) {
    sums[index] += nodes[index].self;
    if (!nodes[index].is_root()) sums[nodes[index].parent] += sums[index];
  }
  return sums;
}

void Profile::canonicalize() {
  const auto key = [](const Root& root) {
    return std::tuple(root.event->index, root.recording, root.pid, root.tid, root.comm, root.end, root.state);
  };
  const std::vector<Root> unmerged = roots;
  const auto new_root =
      renumber(roots, [&](const Root& a, const Root& b) { return key(a) < key(b); }, [](const Root&) { return true; });
  for (Root& root : roots) root.left_out = {};
  for (std::size_t index = 0; index < unmerged.size(); ++index)
    roots[new_root[index]].left_out += unmerged[index].left_out;
  const auto new_place = renumber(
      places,
      [](const Place& a, const Place& b) {
        if (a.location != b.location) return comes_before(*a.location, *b.location);
        return std::ranges::lexicographical_compare(a.resolution->frames, b.resolution->frames, {}, &SourceFrame::depth,
                                                    &SourceFrame::depth);
      },
      [](const Place& place) { return place.location != nullptr; });
  // Level by level, so that the parents already have their final numbers.
  std::vector<std::vector<std::uint32_t>> levels;
  std::vector<std::uint32_t> depth_then_index(nodes.size());
  for (std::uint32_t index = 0; index < nodes.size(); ++index) {
    const std::uint32_t depth = depth_then_index[index] =
        nodes[index].is_root() ? 0 : depth_then_index[nodes[index].parent] + 1;
    if (depth == levels.size()) levels.emplace_back();
    levels[depth].push_back(index);
  }
  std::vector<Node> merged;
  for (std::vector<std::uint32_t>& level : levels) {
    for (const std::uint32_t index : level) {
      Node& node = nodes[index];
      node.item = node.is_root() ? new_root[node.item] : new_place[node.item];
      if (!node.is_root()) node.parent = depth_then_index[node.parent];
    }
    const auto identity = [&](std::uint32_t index) { return std::pair(nodes[index].parent, nodes[index].item); };
    std::ranges::sort(level, {}, identity);
    for (const std::uint32_t index : level) {
      if (merged.empty() || std::pair(merged.back().parent, merged.back().item) != identity(index))
        merged.push_back({nodes[index].parent, nodes[index].item});
      merged.back().self += nodes[index].self;
      depth_then_index[index] = static_cast<std::uint32_t>(merged.size() - 1);
    }
  }
  nodes = std::move(merged);
  for (std::vector<Moment>& piece : timeline) {
    for (Moment& moment : piece) {
      moment.caller = depth_then_index[moment.caller];
      if (moment.place != Moment::kNoPlace) moment.place = new_place[moment.place];
    }
  }
}

}  // namespace perfsym::core
