#include "query/function_tree.h"

#include "store/child_index.h"

namespace perfsym::core {
namespace {

constexpr GroupId kNoNeighbour{UINT32_MAX};

class PathTree {
 public:
  PathTree() { index_.add_root(); }

  void begin_stack(const Cost& cost) {
    ++stack_;
    cost_ = cost;
  }

  std::uint32_t credit(std::uint32_t parent, GroupId group, bool is_self) {
    const auto [number, is_new] = index_.find_or_add(parent, index_of(group));
    if (is_new) nodes_.push_back({parent, group});
    Node& node = nodes_[number];
    if (is_self) node.costs.self += cost_;
    if (std::exchange(node.credited_in, stack_) != stack_) node.costs.total += cost_;
    return number;
  }

  [[nodiscard]] std::vector<Share> rows(const FrameGroups& groups, const Question& question, double least) const {
    const std::string_view no_name = question.shape == Question::Shape::callers ? "[no caller]" : "[self]";
    const FrameGroup nobody{no_name, no_name};
    HashMap<std::uint32_t, std::vector<Share>> children;
    for (std::uint32_t number = 1; number < nodes_.size(); ++number) {
      const Node& node = nodes_[number];
      if (static_cast<double>(node.costs.total.by(question.weight)) < least) continue;
      // Until it has its place, a row's depth holds its number.
      children[node.parent].push_back({.code = node.group == kNoNeighbour ? nobody : groups.all()[node.group],
                                       .columns = {node.costs},
                                       .depth = number});
    }
    std::vector<Share> ordered;
    std::vector<std::pair<Share, std::uint32_t>> waiting;
    const auto open = [&](std::uint32_t number, std::uint32_t depth) {
      std::vector<Share>& below = children[number];
      sort_shares(below, {}, question.weight, true);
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
    GroupId group{};
    Costs costs;
    std::uint64_t credited_in = 0;
  };

  ChildIndex index_;
  std::vector<Node> nodes_{1};
  std::uint64_t stack_ = 0;
  Cost cost_;
};

}  // namespace

std::vector<Share> function_tree(const Profile& profile, const FrameGroups& groups, const Question& question,
                                 const Whole& whole, const Rows<GroupId, bool>& chosen) {
  const bool is_whole = question.shape == Question::Shape::tree;
  const std::size_t asked_depth = question.depth.value_or(is_whole ? 0 : 1);
  const std::size_t depth = asked_depth == 0 ? SIZE_MAX : asked_depth;
  PathTree tree;
  std::vector<GroupId> frames;
  const auto add_callees = [&](std::size_t end) {
    std::uint32_t node = 0;
    for (std::size_t step = 1; step <= std::min(end, depth); ++step)
      node = tree.credit(node, frames[end - step], step == end);
  };
  const auto add_callers = [&](std::size_t start) {
    std::uint32_t node = 0;
    for (std::size_t step = 1; step <= std::min(frames.size() - 1 - start, depth); ++step)
      node = tree.credit(node, frames[start + step], start == 0);
  };
  profile.for_each_stack([&](const Profile::Root& root, std::span<const PlaceId> places, const Cost& cost) {
    if (root.event != profile.chosen_events.front()) return;
    tree.begin_stack(cost);
    groups.of(root, places, frames);
    if (is_whole) return add_callees(frames.size());
    const bool wants_callers = question.shape == Question::Shape::callers;
    for (std::size_t at = 0; at < frames.size(); ++at) {
      if (!chosen[frames[at]]) continue;
      if (at == (wants_callers ? frames.size() - 1 : 0)) tree.credit(0, kNoNeighbour, at == 0);
      wants_callers ? add_callers(at) : add_callees(at);
    }
  });
  const double least_percent = question.least_percent.value_or(question.is_nested() ? 0.5 : 0);
  return tree.rows(groups, question, static_cast<double>(whole.all.by(question.weight)) * least_percent / 100);
}

}  // namespace perfsym::core
