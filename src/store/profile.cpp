#include "store/profile.h"

#include "base/text.h"

namespace perfsym::core {

std::string Profile::name() const {
  return recordings.size() == 1 ? recordings.front().name : counted(recordings.size(), "recording");
}

std::vector<std::string> Profile::damage() const {
  std::vector<std::string> lines;
  for (const Recording& one : recordings) lines.insert(lines.end(), one.damage.begin(), one.damage.end());
  return lines;
}

const Profile::Root& Profile::stack_of(const Node& leaf, std::vector<PlaceId>& stack) const {
  stack.clear();
  const Node* node = &leaf;
  for (; !node->is_root(); node = &nodes[node->parent]) stack.push_back(node->place());
  return roots[node->root()];
}

const Profile::Root& Profile::stack_of(const Sample& sample, std::vector<PlaceId>& stack) const {
  return stack_of(sample.place == kNoPlace ? nodes[sample.caller] : Node{sample.caller, index_of(sample.place)}, stack);
}

void Profile::for_each_stack(const StackVisitor& visit) const {
  std::vector<PlaceId> stack;
  for (const Node& leaf : nodes) {
    if (leaf.self.samples == 0) continue;
    const Root& root = stack_of(leaf, stack);
    visit(root, stack, leaf.self);
  }
}

std::vector<EventId> Profile::sampled_events() const {
  std::set<EventId> sampled;
  for (const Root& root : roots) sampled.insert(root.event);
  return {sampled.begin(), sampled.end()};
}

Rows<NodeId, RootId> Profile::root_of_each_node() const {
  Rows<NodeId, RootId> found;
  found.reserve(nodes.size());
  for (const Node& node : nodes) found.add(node.is_root() ? node.root() : found[node.parent]);
  return found;
}

Rows<NodeId, Cost> Profile::totals() const {
  Rows<NodeId, Cost> sums(nodes.size());
  for (std::uint32_t left = index_of(nodes.next_id()); left > 0; --left) {
    const NodeId id{left - 1};
    sums[id] += nodes[id].self;
    if (!nodes[id].is_root()) sums[nodes[id].parent] += sums[id];
  }
  return sums;
}

Rows<RootId, Cost> Profile::root_costs() const {
  const Rows<NodeId, RootId> root_of = root_of_each_node();
  Rows<RootId, Cost> costs(roots.size());
  for (const NodeId id : nodes.ids()) costs[root_of[id]] += nodes[id].self;
  return costs;
}

Rows<PlaceId, Costs> Profile::place_costs() const {
  const Rows<NodeId, Cost> sums = totals();
  Rows<PlaceId, Costs> costs(places.size());
  for (const NodeId id : nodes.ids()) {
    if (nodes[id].is_root()) continue;
    costs[nodes[id].place()].self += nodes[id].self;
    costs[nodes[id].place()].total += sums[id];
  }
  return costs;
}

void Profile::drop_unused_places() {
  Rows<PlaceId, PlaceId> new_ids(places.size(), kNoPlace);
  Rows<PlaceId, Place> kept;
  for (Node& node : nodes) {
    if (node.is_root()) continue;
    if (new_ids[node.place()] == kNoPlace) new_ids[node.place()] = kept.add(places[node.place()]);
    node.item = index_of(new_ids[node.place()]);
  }
  for (std::vector<Sample>& piece : timeline) {
    for (Sample& sample : piece) sample.place = sample.place == kNoPlace ? kNoPlace : new_ids[sample.place];
  }
  places = std::move(kept);
}

}  // namespace perfsym::core
