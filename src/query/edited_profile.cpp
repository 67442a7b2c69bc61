#include "query/edited_profile.h"

#include <set>

#include "query/stack_editor.h"

namespace perfsym::core {
namespace {

constexpr std::uint32_t kDropped = UINT32_MAX;

/// Makes the nodes and places of a profile from the links that its stacks end in.
class Rebuilder {
 public:
  Rebuilder(const Profile& original, const StackEditor& editor)
      : places(original.places.size()), original_(original), editor_(editor) {}

  /// `top` is the new node of the stack's root.
  std::uint32_t node_for(std::uint32_t link, std::uint32_t top) {
    node_of_link_.resize(editor_.links().size());
    for (; link != 0 && node_of_link_[link] == 0; link = editor_.links()[link].parent) path_.push_back(link);
    std::uint32_t node = link == 0 ? top : node_of_link_[link];
    for (; !path_.empty(); path_.pop_back()) {
      nodes.push_back({node, place_for(editor_.links()[path_.back()])});
      node = node_of_link_[path_.back()] = static_cast<std::uint32_t>(nodes.size() - 1);
    }
    return node;
  }

  std::vector<Profile::Node> nodes;
  std::vector<Profile::Place> places;

 private:
  /// The first part of a place takes its number.
  std::uint32_t place_for(const StackEditor::Link& link) {
    Profile::Place place = original_.places[link.source];
    place.resolution = link.frames;
    if (places[link.source].location == nullptr) places[link.source] = place;
    if (places[link.source].resolution == link.frames) return link.source;
    const auto [known, is_new] = further_places_.try_emplace(link.frames, places.size());
    if (is_new) places.push_back(place);
    return known->second;
  }

  const Profile& original_;
  const StackEditor& editor_;
  std::vector<std::uint32_t> node_of_link_;  ///< 0 is a root, and so stands for none.
  std::vector<std::uint32_t> path_;
  HashMap<const Resolution*, std::uint32_t> further_places_;
};

}  // namespace

std::vector<std::string> edit_stacks(Profile& profile, const StackEdits& edits, bool keeps_times) {
  if (edits.empty()) return {};
  FrameMatcher matcher(edits);
  StackEditor editor(edits, matcher);
  Rebuilder rebuilt(profile, editor);
  rebuilt.nodes.reserve(profile.nodes.size());
  editor.reserve_links(profile.nodes.size());
  // Most nodes follow their parent at once, so few states need keeping.
  std::vector<std::uint32_t> state_of(profile.nodes.size());
  for (std::uint32_t index = 0; index < profile.nodes.size(); ++index) {
    const Profile::Node& node = profile.nodes[index];
    if (!node.is_root() && node.parent + 1 != index) state_of[node.parent] = 1;
  }
  StackEditor::Cursor cursor;
  std::uint32_t top = 0;
  std::vector<std::pair<StackEditor::Cursor, std::uint32_t>> states;  // with the new node of their root
  states.reserve(static_cast<std::size_t>(std::ranges::count(state_of, 1)));
  HashMap<std::pair<std::uint32_t, std::uint32_t>, std::uint32_t> ends;  // by a sample's caller and place
  HashMap<std::uint32_t, std::uint32_t> dropped_nodes;                   // by the new node of a root
  const auto node_for_dropped = [&] {
    const auto [known, is_new] = dropped_nodes.try_emplace(top, rebuilt.nodes.size());
    if (is_new) {
      rebuilt.nodes.push_back({.item = static_cast<std::uint32_t>(profile.roots.size())});
      profile.roots.emplace_back(Profile::Root(profile.roots[rebuilt.nodes[top].item])).is_dropped = true;
    }
    return known->second;
  };
  for (std::uint32_t index = 0; index < profile.nodes.size(); ++index) {
    const Profile::Node& node = profile.nodes[index];
    if (node.is_root()) {
      cursor = {.state = profile.roots[node.item].state};
      top = static_cast<std::uint32_t>(rebuilt.nodes.size());
      rebuilt.nodes.push_back({.item = node.item});
    } else {
      if (node.parent + 1 != index) std::tie(cursor, top) = states[state_of[node.parent]];
      editor.step(cursor, *profile.places[node.item].location, *profile.places[node.item].resolution, node.item);
    }
    if (std::exchange(state_of[index], states.size()) != 0) states.emplace_back(cursor, top);
    if (node.self.samples == 0) continue;
    const std::optional<std::uint32_t> link = editor.finish(cursor);
    const std::uint32_t end = link ? rebuilt.node_for(*link, top) : keeps_times ? node_for_dropped() : kDropped;
    (end != kDropped ? rebuilt.nodes[end].self : profile.roots[rebuilt.nodes[top].item].left_out) += node.self;
    if (!profile.timeline.empty())
      ends[node.is_root() ? std::pair(index, Profile::TimedSample::kNoPlace) : std::pair(node.parent, node.item)] = end;
  }
  for (std::vector<Profile::TimedSample>& piece : profile.timeline) {
    for (Profile::TimedSample& timed : piece)
      timed.caller = ends.at({timed.caller, std::exchange(timed.place, Profile::TimedSample::kNoPlace)});
    std::erase_if(piece, [](const Profile::TimedSample& timed) { return timed.caller == kDropped; });
  }
  profile.nodes = std::move(rebuilt.nodes);
  profile.places = std::move(rebuilt.places);
  profile.held.push_back(editor.parts());
  return matcher.unmatched();
}

void forget_dropped_threads(Profile& profile) {
  if (std::ranges::none_of(profile.roots,
                           [](const Profile::Root& root) { return root.is_dropped || root.left_out.samples > 0; }))
    return;
  const std::vector<Cost> totals = profile.totals();
  std::set<std::string_view> kept;
  for (std::size_t index = 0; index < totals.size(); ++index) {
    if (!profile.nodes[index].is_root() || totals[index].samples == 0) continue;
    const Profile::Root& root = profile.roots[profile.nodes[index].item];
    if (!root.is_dropped && !root.event->is_only_states()) kept.insert(root.comm);
  }
  for (Profile::Root& root : profile.roots) {
    if (!kept.contains(root.comm)) root.comm = {};
  }
}

}  // namespace perfsym::core
