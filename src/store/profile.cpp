#include "store/profile.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <tuple>

#include "base/parallel.h"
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

/// Gives the nodes their new items, merges equal ones, and returns the new index of each. They end up in the order of
/// their parents, and then of their items.
std::vector<std::uint32_t> merge_nodes(std::vector<Profile::Node>& nodes, std::span<const std::uint32_t> new_root,
                                       std::span<const std::uint32_t> new_place) {
  struct Member {
    std::uint32_t item;
    std::uint32_t node;
  };
  // The roots, then the children of each node in turn. So one family is read from one place.
  const auto family_of = [](const Profile::Node& node) { return node.is_root() ? 0 : node.parent + 1; };
  std::vector<std::uint32_t> starts(nodes.size() + 3);
  for (const Profile::Node& node : nodes) ++starts[family_of(node) + 2];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<Member> families(nodes.size());
  for (std::uint32_t index = 0; index < nodes.size(); ++index) {
    const Profile::Node& node = nodes[index];
    families[starts[family_of(node) + 1]++] = {(node.is_root() ? new_root : new_place)[node.item], index};
  }

  std::vector<Profile::Node> merged;
  merged.reserve(nodes.size());
  std::vector<std::uint32_t> new_index(nodes.size());
  std::vector<Member> queue(families.begin(), families.begin() + starts[1]);
  queue.reserve(nodes.size());
  std::vector<std::uint32_t> parents;  // of those in the queue
  parents.reserve(nodes.size());
  parents.resize(queue.size(), Profile::Node::kNoParent);
  for (std::size_t first = 0, end = 0; first < queue.size(); first = end) {
    while (end < queue.size() && parents[end] == parents[first]) ++end;
    std::ranges::sort(std::span(queue).subspan(first, end - first), {}, &Member::item);
    for (std::size_t at = first; at < end; ++at) {
      constexpr std::size_t kFetchedAhead = 16;
      if (at + kFetchedAhead < queue.size()) prefetch_at(&starts[queue[at + kFetchedAhead].node + 1]);
      if (at + kFetchedAhead / 2 < queue.size())
        prefetch_at(families.data() + starts[queue[at + kFetchedAhead / 2].node + 1]);
      const auto [item, node] = queue[at];
      if (at == first || item != queue[at - 1].item) merged.push_back({parents[at], item});
      const auto number = static_cast<std::uint32_t>(merged.size() - 1);
      new_index[node] = number;
      for (std::uint32_t child = starts[node + 1]; child < starts[node + 2]; ++child) {
        queue.push_back(families[child]);
        parents.push_back(number);
      }
    }
  }
  for (std::size_t index = 0; index < nodes.size(); ++index) {
    if (const Cost& self = nodes[index].self; self.samples > 0 || self.period > 0)
      merged[new_index[index]].self += self;
  }
  nodes = std::move(merged);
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

std::vector<std::string> Profile::damage() const {
  std::vector<std::string> lines;
  for (const Source& source : recordings) lines.insert(lines.end(), source.damage.begin(), source.damage.end());
  return lines;
}

std::set<std::string_view> Profile::binaries() const {
  std::set<const Image*> images;
  for (const Place& place : places) images.insert(place.location == nullptr ? nullptr : place.location->image);
  images.erase(nullptr);
  std::set<std::string_view> names;
  for (const Image* image : images) names.insert(image->name());
  return names;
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

const Profile::Root& Profile::stack_of(const TimedSample& timed, std::vector<std::uint32_t>& stack) const {
  return stack_of(timed.place == TimedSample::kNoPlace ? nodes[timed.caller] : Node{timed.caller, timed.place}, stack);
}

std::vector<Profile::Span> Profile::spans(std::span<const std::uint32_t> root_of_node) const {
  std::vector<Span> found(recordings.size(), {.first = UINT64_MAX});
  for (const std::vector<TimedSample>& piece : timeline) {
    for (const TimedSample& timed : piece) {
      const Root& root = roots[root_of_node[timed.caller]];
      Span& span = found[root.recording];
      span = {std::min(span.first, timed.time), std::max(span.last, timed.time),
              std::max(span.end, timed.time + (root.state == ThreadState::none ? 0 : timed.period))};
    }
  }
  for (Span& span : found) span.first = std::min(span.first, span.last);
  return found;
}

std::vector<Cost> Profile::totals() const {
  std::vector<Cost> sums(nodes.size());
  for (std::size_t index = nodes.size(); index-- > 0;) {
    sums[index] += nodes[index].self;
    if (!nodes[index].is_root()) sums[nodes[index].parent] += sums[index];
  }
  return sums;
}

void Profile::canonicalize(unsigned jobs) {
  const auto key = [](const Root& root) {
    return std::tuple(root.event->index, root.recording, root.pid, root.tid, root.comm, root.end, root.state,
                      root.is_dropped);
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
  const std::vector<std::uint32_t> new_node = merge_nodes(nodes, new_root, new_place);
  parallel_for(timeline.size(), jobs, [&](std::size_t piece) {
    for (TimedSample& timed : timeline[piece]) {
      timed.caller = new_node[timed.caller];
      if (timed.place != TimedSample::kNoPlace) timed.place = new_place[timed.place];
    }
  });
}

}  // namespace perfsym::core
