#include "query/edited_profile.h"

#include <set>

#include "query/stack_editor.h"

namespace perfsym::core {
namespace {

/// Makes the nodes of a profile from the links that its stacks end in.
class Rebuilder {
 public:
  explicit Rebuilder(const StackEditor& editor) : editor_(editor) {}

  /// `top` is the new node of the stack's root.
  NodeId node_for(std::uint32_t link, NodeId top) {
    node_of_link_.resize(editor_.links().size(), kNoNode);
    for (; link != 0 && node_of_link_[link] == kNoNode; link = editor_.links()[link].parent) path_.push_back(link);
    NodeId node = link == 0 ? top : node_of_link_[link];
    for (; !path_.empty(); path_.pop_back())
      node = node_of_link_[path_.back()] = nodes.add({node, index_of(editor_.links()[path_.back()].place)});
    return node;
  }

  Rows<NodeId, Profile::Node> nodes;

 private:
  const StackEditor& editor_;
  std::vector<NodeId> node_of_link_;
  std::vector<std::uint32_t> path_;
};

}  // namespace

std::vector<std::string> edit_stacks(Profile& profile, const StackEdits& edits, bool keeps_times) {
  if (edits.empty()) return {};
  FrameMatcher matcher(edits);
  StackEditor editor(edits, matcher, profile);
  Rebuilder rebuilt(editor);
  rebuilt.nodes.reserve(profile.nodes.size());
  editor.reserve_links(profile.nodes.size());

  // Most nodes follow their parent at once, so few states need keeping.
  const auto follows_parent = [&](NodeId id) { return index_of(profile.nodes[id].parent) + 1 == index_of(id); };
  Rows<NodeId, std::uint32_t> state_of(profile.nodes.size());
  for (const NodeId id : profile.nodes.ids()) {
    if (!profile.nodes[id].is_root() && !follows_parent(id)) state_of[profile.nodes[id].parent] = 1;
  }
  StackEditor::Cursor cursor;
  NodeId top{};
  std::vector<std::pair<StackEditor::Cursor, NodeId>> states;  // with the new node of their root
  states.reserve(static_cast<std::size_t>(std::ranges::count(state_of, 1)));
  HashMap<std::pair<NodeId, PlaceId>, NodeId> ends;  // by a sample's caller and place
  HashMap<NodeId, NodeId> dropped_nodes;             // by the new node of a root
  const auto node_for_dropped = [&] {
    const auto [known, is_new] = dropped_nodes.try_emplace(top, rebuilt.nodes.next_id());
    if (is_new) {
      rebuilt.nodes.add({.item = index_of(profile.roots.add(profile.roots[rebuilt.nodes[top].root()]))});
      profile.roots.back().is_dropped = true;
    }
    return known->second;
  };
  for (const NodeId id : profile.nodes.ids()) {
    const Profile::Node& node = profile.nodes[id];
    if (node.is_root()) {
      cursor = {.state = profile.roots[node.root()].state};
      top = rebuilt.nodes.add({.item = node.item});
    } else {
      if (!follows_parent(id)) std::tie(cursor, top) = states[state_of[node.parent]];
      editor.step(cursor, node.place());
    }
    if (std::exchange(state_of[id], states.size()) != 0) states.emplace_back(cursor, top);
    if (node.self.samples == 0) continue;
    const std::optional<std::uint32_t> link = editor.finish(cursor);
    const NodeId end = link ? rebuilt.node_for(*link, top) : keeps_times ? node_for_dropped() : kNoNode;
    (end != kNoNode ? rebuilt.nodes[end].self : profile.roots[rebuilt.nodes[top].root()].left_out) += node.self;
    if (!profile.timeline.empty())
      ends[node.is_root() ? std::pair(id, kNoPlace) : std::pair(node.parent, node.place())] = end;
  }
  for (std::vector<Profile::Sample>& piece : profile.timeline) {
    for (Profile::Sample& sample : piece)
      sample.caller = ends.at({sample.caller, std::exchange(sample.place, kNoPlace)});
    std::erase_if(piece, [](const Profile::Sample& sample) { return sample.caller == kNoNode; });
  }
  profile.nodes = std::move(rebuilt.nodes);
  profile.drop_unused_places();
  return matcher.unmatched();
}

void forget_dropped_threads(Profile& profile) {
  if (std::ranges::none_of(profile.roots,
                           [](const Profile::Root& root) { return root.is_dropped || root.left_out.samples > 0; }))
    return;
  const Rows<RootId, Cost> costs = profile.root_costs();
  std::set<std::string_view> kept;
  for (const RootId id : profile.roots.ids()) {
    const Profile::Root& root = profile.roots[id];
    if (costs[id].samples > 0 && !root.is_dropped && !profile.events[root.event].is_only_states) kept.insert(root.comm);
  }
  for (Profile::Root& root : profile.roots) {
    if (!kept.contains(root.comm)) root.comm = {};
  }
}

}  // namespace perfsym::core
