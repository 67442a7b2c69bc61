#include "query/function_tree.h"

#include "store/child_index.h"

namespace perfsym::core {
namespace {

constexpr std::uint32_t kNoNeighbour = UINT32_MAX;

class PathTree {
 public:
  PathTree() { index_.add_root(); }

  void begin_stack(const Cost& cost) {
    ++stack_;
    cost_ = cost;
  }

  std::uint32_t credit(std::uint32_t parent, std::uint32_t group, bool is_self) {
    const auto [number, is_new] = index_.find_or_add(parent, group);
    if (is_new) nodes_.push_back({parent, group});
    Node& node = nodes_[number];
    if (is_self) node.costs.self += cost_;
    if (std::exchange(node.credited_in, stack_) != stack_) node.costs.total += cost_;
    return number;
  }

  [[nodiscard]] std::vector<Share> rows(const FrameGroups& groups, const TreeShape& shape, double least) const {
    const std::string no_name = shape.kind == TreeShape::Kind::callers ? "[no caller]" : "[self]";
    const FrameGroup nobody{no_name, no_name};
    HashMap<std::uint32_t, std::vector<Share>> children;
    for (std::uint32_t number = 1; number < nodes_.size(); ++number) {
      const Node& node = nodes_[number];
      if (static_cast<double>(node.costs.total.by(shape.weight)) < least) continue;
      // Until it has its place, a row's depth holds its number.
      children[node.parent].push_back({.code = node.group == kNoNeighbour ? nobody : groups.all()[node.group],
                                       .columns = {node.costs},
                                       .depth = number});
    }
    std::vector<Share> ordered;
    std::vector<std::pair<Share, std::uint32_t>> waiting;
    const auto open = [&](std::uint32_t number, std::uint32_t depth) {
      std::vector<Share>& below = children[number];
      sort_shares(below, {}, shape.weight, true);
      for (; !below.empty(); below.pop_back()) waiting.emplace_back(std::move(below.back()), depth);
    };
    for (open(0, 1); !waiting.empty();) {
      auto [share, depth] = std::move(waiting.back());
      waiting.pop_back();
      open(std::exchange(share.depth, depth), depth + 1);
      ordered.push_back(std::move(share));
    }
    return ordered;
  }

 private:
  struct Node {
    std::uint32_t parent = 0;
    std::uint32_t group = 0;
    Costs costs;
    std::uint64_t credited_in = 0;
  };

  ChildIndex index_;
  std::vector<Node> nodes_{1};
  std::uint64_t stack_ = 0;
  Cost cost_;
};

}  // namespace

Ranking function_tree(const Profile& profile, const FrameGroups& groups, const Event* event, const TreeShape& shape,
                      const std::vector<bool>& chosen) {
  PathTree tree;
  std::vector<std::uint32_t> frames;
  const auto add_callees = [&](std::size_t end) {
    std::uint32_t node = 0;
    for (std::size_t step = 1; step <= std::min(end, shape.depth); ++step)
      node = tree.credit(node, frames[end - step], step == end);
  };
  const auto add_callers = [&](std::size_t start) {
    std::uint32_t node = 0;
    for (std::size_t step = 1; step <= std::min(frames.size() - 1 - start, shape.depth); ++step)
      node = tree.credit(node, frames[start + step], start == 0);
  };
  profile.for_each_stack([&](const Profile::Root& root, std::span<const std::uint32_t> places, const Cost& cost) {
    if (root.event != event) return;
    tree.begin_stack(cost);
    groups.of(places, frames);
    if (frames.empty()) frames.push_back(FrameGroups::without_frames(root.end));
    if (shape.kind == TreeShape::Kind::whole) return add_callees(frames.size());
    const bool wants_callers = shape.kind == TreeShape::Kind::callers;
    for (std::size_t at = 0; at < frames.size(); ++at) {
      if (!chosen[frames[at]]) continue;
      if (at == (wants_callers ? frames.size() - 1 : 0)) tree.credit(0, kNoNeighbour, at == 0);
      wants_callers ? add_callers(at) : add_callees(at);
    }
  });
  Ranking ranking = wholes_of(profile, columns_for({&event, 1}));
  ranking.shares = tree.rows(groups, shape,
                             static_cast<double>(ranking.wholes.front().by(shape.weight)) * shape.least_percent / 100);
  return ranking;
}

}  // namespace perfsym::core
