#include "query/call_tree.h"

#include <fmt/format.h>

#include <cmath>
#include <map>
#include <numeric>
#include <set>

#include "base/text.h"

namespace perfsym::core {

namespace {

CallTree::Kind kind_of_state(ThreadState state) {
  switch (state) {
    case ThreadState::running: return CallTree::Kind::running;
    case ThreadState::runnable: return CallTree::Kind::runnable;
    case ThreadState::sleeping: return CallTree::Kind::sleeping;
    case ThreadState::disk: return CallTree::Kind::disk;
    default: return CallTree::Kind::gap;
  }
}

/// Among very many thread names, those whose boxes would be too narrow to show anything.
std::set<std::string_view> minor_threads(const Profile& profile, const Profile::RootTest& counts, Weight by) {
  constexpr std::size_t kMostThreads = 200;
  const Rows<RootId, Cost> costs = profile.root_costs();
  std::map<std::string_view, std::uint64_t> weights;
  std::uint64_t whole = 0;
  for (const RootId root : profile.roots.ids()) {
    if (!counts(profile.roots[root])) continue;
    weights[profile.roots[root].comm] += costs[root].by(by);
    whole += costs[root].by(by);
  }
  std::set<std::string_view> minor;
  for (const auto& [name, weight] : weights) {
    if (weights.size() > kMostThreads && weight <= whole / kMostThreads) minor.insert(name);
  }
  return minor;
}

}  // namespace

std::uint32_t CallTree::label_for(std::string_view text, Kind kind, std::string_view detail) {
  std::string safe = printable(text);
  if (is_one_of(style_, Style::names_only, Style::names_and_cuts)) std::ranges::replace(safe, ';', ':');
  if (style_ != Style::annotated) {
    kind = Kind::user;
    detail = "";
  }
  const Label label{texts_.intern(safe), kind, texts_.intern(printable(detail))};
  const auto [entry, is_new] = label_index_.try_emplace({label.text.data(), kind, label.detail.data()}, labels_.size());
  if (is_new) labels_.push_back(label);
  return entry->second;
}

std::vector<std::uint32_t> CallTree::labels_of(const Profile& profile) {
  std::vector<std::uint32_t> labels(profile.frames.size());
  // By whether it is a tail call.
  Rows<DefinitionId, std::array<std::optional<std::uint32_t>, 2>> known(profile.definitions.size());
  HashMap<std::tuple<FunctionId, Kind, Reason>, std::uint32_t> by_function;
  for (const PlaceId place : profile.places.ids()) {
    for (const Profile::Frame& frame : profile.frames_of(place)) {
      std::optional<std::uint32_t>& label = known[frame.definition][profile.places[place].is_tail_call ? 1 : 0];
      if (!label) {
        const Kind kind = kind_of(profile, place, frame);
        const Profile::Definition& definition = profile.definition_of(frame);
        const auto [entry, is_new] = by_function.try_emplace({definition.function, kind, definition.reason});
        if (const auto& [title, binary] = profile.function_of(frame); is_new)
          entry->second = label_for(title, kind, kind == Kind::unknown ? describe(definition.reason) : binary);
        label = entry->second;
      }
      labels[static_cast<std::size_t>(&frame - profile.frames.data())] = *label;
    }
  }
  return labels;
}

[[gnu::always_inline, gnu::flatten]] inline std::uint32_t CallTree::child(std::uint32_t parent, std::uint32_t label) {
  const auto [node, is_new] = child_index_.find_or_add(parent, label);
  if (is_new) nodes_.emplace_back(parent, label);
  return node;
}

std::uint32_t CallTree::thread_node_for(const Profile::Root& root, bool is_minor_thread) {
  if (style_ == Style::compared) return child(0, label_for("all threads", Kind::thread, ""));
  std::uint32_t node = 0;
  if (style_ != Style::names_only && is_cut(root.end)) {
    node = child(node, label_for("[cut stacks]", Kind::cut, "the outer frames of these stacks are unknown"));
    node = child(node, label_for(fmt::format("[{}]", name_of(root.end)), Kind::cut, describe(root.end)));
  }
  if (is_minor_thread) return child(node, label_for("[other threads]", Kind::thread, "each too narrow to draw"));
  return child(node, label_for(root.comm.empty() ? "[no name]" : root.comm, Kind::thread, "thread"));
}

std::uint32_t CallTree::node_for(const Profile::Root& root, bool is_minor_thread) {
  std::uint32_t node = thread_node_for(root, is_minor_thread);
  if (root.state != ThreadState::none)
    node = child(node,
                 label_for(fmt::format("[{}]", name_of(root.state)), kind_of_state(root.state), "the thread's state"));
  if (!lacks_stack(root.end)) return node;
  return child(node, label_for(fmt::format("[no stack: {}]", name_of(root.end)), Kind::unknown, describe(root.end)));
}

void CallTree::add(const Profile& profile, const Profile::RootTest& counts, Weight weight, unsigned side) {
  constexpr std::uint32_t kLeftOut = UINT32_MAX;
  const bool is_annotated = style_ == Style::annotated;
  const std::vector<std::uint32_t> labels = labels_of(profile);
  const Rows<NodeId, Cost> totals = is_annotated ? profile.totals() : Rows<NodeId, Cost>();
  const std::set<std::string_view> minor =
      is_annotated ? minor_threads(profile, counts, weight) : std::set<std::string_view>();
  Rows<NodeId, bool> is_stitched(totals.size());
  Rows<NodeId, std::uint32_t> ours(profile.nodes.size(), kLeftOut);
  // Inlined functions add nodes, and room that stays unused costs nothing.
  nodes_.reserve(nodes_.size() + 4 * profile.nodes.size());
  child_index_.reserve(nodes_.capacity());
  // Unlike the places themselves, these fit into the processor's cache.
  Rows<PlaceId, std::pair<std::uint32_t, std::uint32_t>> frames;
  frames.reserve(profile.places.size());
  for (const Profile::Place& place : profile.places)
    frames.emplace_back(place.first_frame, place.first_frame + place.frame_count);
  for (const NodeId id : profile.nodes.ids()) {
    // Leaves come in no order, so each step would wait for memory.
    constexpr std::uint32_t kNodesAhead = 12;
    if (const NodeId later{index_of(id) + kNodesAhead};
        index_of(later) < ours.size() && !profile.nodes[later].is_root()) {
      const Profile::Node& coming = profile.nodes[later];
      prefetch_at(&labels[frames[coming.place()].first]);
      if (ours[coming.parent] != kLeftOut) child_index_.prefetch(ours[coming.parent]);
    }
    const Profile::Node& theirs = profile.nodes[id];
    const Profile::Root* root = theirs.is_root() ? &profile.roots[theirs.root()] : nullptr;
    if (root != nullptr ? !counts(*root) : ours[theirs.parent] == kLeftOut) continue;
    std::uint32_t node = root != nullptr ? node_for(*root, minor.contains(root->comm)) : ours[theirs.parent];
    const auto [first, end] = root != nullptr ? std::pair(0U, 0U) : frames[theirs.place()];
    for (std::uint32_t at = end; at-- > first;) {
      node = child(node, labels[at]);
      if (!is_annotated || profile.frames[at].file == FileId()) continue;
      line_weights_[{node, profile.files[profile.frames[at].file].data(), profile.frames[at].line}] +=
          totals[id].by(weight);
    }
    ours[id] = node;
    nodes_[node].self.at(side) += theirs.self.by(weight);
    if (!is_annotated) continue;
    is_stitched[id] = root != nullptr ? root->end == StackEnd::stitched : is_stitched[theirs.parent];
    if (is_stitched[id]) nodes_[node].self[1] += theirs.self.by(weight);
  }
}

void CallTree::scale_to(std::array<double, 2> wholes) {
  for (const std::size_t side : {0U, 1U}) {
    double sum = 0;
    for (const Node& node : nodes_) sum += static_cast<double>(node.self[side]);
    // What rounding takes from one node goes to the next.
    double exact = 0;
    for (Node& node : nodes_) {
      const double before = std::round(
          std::exchange(exact, exact + static_cast<double>(node.self[side]) * wholes[side] / std::max(sum, 1.0)));
      node.self[side] = static_cast<std::uint64_t>(std::round(exact) - before);
    }
  }
}

void CallTree::sort() {
  child_index_ = {};
  std::vector<std::uint32_t> order(labels_.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::uint32_t label) {
    return std::tie(labels_[label].text, labels_[label].kind, labels_[label].detail);
  });
  std::vector<std::uint32_t> rank(labels_.size());
  std::vector<Label> sorted;
  for (const std::uint32_t label : order) {
    rank[label] = static_cast<std::uint32_t>(sorted.size());
    sorted.push_back(labels_[label]);
  }
  labels_ = std::move(sorted);

  first_child_.assign(nodes_.size() + 2, 0);
  for (Node& node : std::span(nodes_).subspan(1)) {
    node.label = rank[node.label];
    ++first_child_[node.parent + 2];
  }
  std::partial_sum(first_child_.begin(), first_child_.end(), first_child_.begin());
  children_.resize(nodes_.size() - 1);
  for (std::uint32_t node = 1; node < nodes_.size(); ++node) children_[first_child_[nodes_[node].parent + 1]++] = node;
  for (std::size_t node = 0; node < nodes_.size(); ++node) {
    std::sort(children_.begin() + first_child_[node], children_.begin() + first_child_[node + 1],
              [&](std::uint32_t a, std::uint32_t b) { return nodes_[a].label < nodes_[b].label; });
  }

  lines_.resize(line_weights_.empty() ? 0 : nodes_.size());
  for (const auto& [key, weight] : line_weights_) {
    const auto& [node, file, line] = key;
    lines_[node] = std::max(lines_[node], {weight, file, line});
  }
}

}  // namespace perfsym::core
