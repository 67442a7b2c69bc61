#include <numeric>

#include "base/bytes.h"
#include "base/parallel.h"
#include "store/profile.h"

namespace perfsym::core {
namespace {

/// Sorts `items`, drops repeats, and returns the new index of each old one.
template <class Item, class Less>
std::vector<std::uint32_t> renumber(std::vector<Item>& items, Less less) {
  std::vector<std::uint32_t> order(items.size());
  std::iota(order.begin(), order.end(), 0);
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
  const auto family_of = [](const Profile::Node& node) { return node.is_root() ? 0 : index_of(node.parent) + 1; };
  const auto count = static_cast<std::uint32_t>(nodes.size());
  std::vector<std::uint32_t> starts(std::size_t{count} + 3);
  for (const Profile::Node& node : nodes) ++starts[family_of(node) + 2];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<Member> families(count);
  for (std::uint32_t index = 0; index < count; ++index) {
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
  parents.resize(queue.size(), index_of(kNoNode));
  for (std::size_t first = 0, end = 0; first < queue.size(); first = end) {
    while (end < queue.size() && parents[end] == parents[first]) ++end;
    std::ranges::sort(std::span(queue).subspan(first, end - first), {}, &Member::item);
    for (std::size_t at = first; at < end; ++at) {
      constexpr std::size_t kFetchedAhead = 16;
      if (at + kFetchedAhead < queue.size()) prefetch_at(&starts[queue[at + kFetchedAhead].node + 1]);
      if (at + kFetchedAhead / 2 < queue.size())
        prefetch_at(families.data() + starts[queue[at + kFetchedAhead / 2].node + 1]);
      const auto [item, node] = queue[at];
      if (at == first || item != queue[at - 1].item) merged.push_back({NodeId{parents[at]}, item});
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

void Profile::canonicalize(unsigned jobs) {
  const auto key = [](const Root& root) {
    return std::tie(root.event, root.recording, root.pid, root.tid, root.comm, root.end, root.state, root.is_dropped,
                    root.tag.values);
  };
  const std::vector<Root> unmerged = roots;
  const auto new_root = renumber<Root>(roots, [&](const Root& a, const Root& b) { return key(a) < key(b); });
  for (Root& root : roots) root.left_out = {};
  for (std::size_t index = 0; index < unmerged.size(); ++index)
    roots[RootId{new_root[index]}].left_out += unmerged[index].left_out;

  Rows<DefinitionId, std::uint32_t> ranks;
  for (const Definition& definition : definitions) ranks.add(binaries[definition.binary].rank);
  const auto new_place = renumber<Place>(places, [&](const Place& a, const Place& b) {
    const std::pair first(ranks[a.host], a.offset);
    const std::pair second(ranks[b.host], b.offset);
    return first != second
               ? first < second
               : std::ranges::lexicographical_compare(std::span(frames).subspan(a.first_frame, a.frame_count),
                                                      std::span(frames).subspan(b.first_frame, b.frame_count));
  });
  const std::vector<std::uint32_t> new_node = merge_nodes(nodes, new_root, new_place);
  parallel_for(timeline.size(), jobs, [&](std::size_t piece) {
    for (Sample& sample : timeline[piece]) {
      sample.caller = NodeId{new_node[index_of(sample.caller)]};
      if (sample.place != kNoPlace) sample.place = PlaceId{new_place[index_of(sample.place)]};
    }
  });
}

}  // namespace perfsym::core
