#include "query/frame_groups.h"

#include <fmt/format.h>

#include <map>
#include <set>

#include "base/text.h"

namespace perfsym::core {

std::string frame_label(const Location& location, const SourceFrame& frame) {
  if (!frame.title.empty()) return std::string(frame.title);
  return location.image == nullptr ? "[unknown]" : fmt::format("[unknown] ({})", base_name(location.image->name()));
}

FrameGroups::FrameGroups(const Profile& profile, const SortKeys& keys, bool ignores_binaries) {
  using enum SortKey::Kind;
  const bool has_functions = keys.has(function) || keys.has(line);
  const bool has_binaries = has_functions || keys.has(binary);
  HashMap<std::tuple<std::string, std::string_view, std::string_view, std::uint32_t>, std::uint32_t> by_key;
  const auto number_of = [&](const Profile::Place& place, const SourceFrame& frame, const SourcePosition& position) {
    FrameGroup group{.file = position.file, .line = position.line};
    if (place.location->image != nullptr && !ignores_binaries && (has_binaries || group.file.empty()))
      group.binary = place.location->image->name();
    if (has_functions) {
      group.title = frame_label(*place.location, frame);
      group.name = frame.name.empty() ? frame_label(*place.location, {}) : frame.name;
      group.is_only_inlined = group.is_only_tail_call = true;
    }
    const std::string_view identity = has_functions && !group.binary.empty() ? profile.binary_of(place) : group.binary;
    const auto [known, is_new] = by_key.try_emplace({group.title, identity, group.file, group.line}, groups_.size());
    FrameGroup& kept = is_new ? groups_.emplace_back(group) : groups_[known->second];
    if (kept.binary != group.binary) kept.binary = identity;
    if (kept.name != group.name) kept.name = frame.title;
    return known->second;
  };
  groups_.push_back({"[no stack]", "[no stack]"});
  for (const StackEnd end : kEndsWithoutStack) {
    const std::string name = fmt::format("[no stack: {}]", name_of(end));
    groups_.push_back({name, name});
  }
  // Most frames are in a function that has been seen, which spares comparing its texts.
  HashMap<std::tuple<const char*, const char*, const Image*, const char*, std::uint32_t>, std::uint32_t> seen;
  const bool has_files = keys.needs_lines();
  const bool has_lines = keys.has(line);
  first_.reserve(profile.places.size() + 1);
  for (const Profile::Place& place : profile.places) {
    for (const SourceFrame& frame : place.frames()) {
      const SourcePosition position{has_files ? frame.position.file : "", has_lines ? frame.position.line : 0};
      const auto [known, is_new] = seen.try_emplace(
          {frame.title.data(), frame.name.data(), place.location->image, position.file.data(), position.line});
      if (is_new) known->second = number_of(place, frame, position);
      FrameGroup& group = groups_[numbers_.emplace_back(known->second)];
      group.is_only_inlined &= frame.is_inlined;
      group.is_only_tail_call &= place.is_tail_call;
    }
    first_.push_back(static_cast<std::uint32_t>(numbers_.size()));
  }
}

void FrameGroups::of(std::span<const std::uint32_t> places, std::vector<std::uint32_t>& groups) const {
  groups.clear();
  for (const std::uint32_t place : places) std::ranges::copy(of(place), std::back_inserter(groups));
}

void join_unknown_of_other_builds(Profile& profile, std::optional<std::uint32_t> later_side) {
  struct Use {
    std::set<std::string> builds;
    std::set<bool> sides;
  };
  std::set<std::pair<const Image*, bool>> sampled;
  std::vector<bool> is_later(profile.nodes.size());
  for (std::size_t index = 0; index < profile.nodes.size(); ++index) {
    const Profile::Node& node = profile.nodes[index];
    is_later[index] =
        node.is_root() ? profile.roots[node.item].recording >= later_side.value_or(0) : is_later[node.parent];
    if (!node.is_root() && profile.places[node.item].resolution->unnamed != nullptr)
      sampled.emplace(profile.places[node.item].location->image, is_later[index]);
  }
  std::map<std::string_view, Use> uses;
  for (const auto& [image, side] : sampled) {
    Use& use = uses[base_name(image->name())];
    use.builds.insert(image->build_id().empty() ? std::to_string(image->id()) : image->build_id().hex());
    use.sides.insert(side);
  }
  const auto joined = std::make_shared<std::deque<Resolution>>();
  for (Profile::Place& place : profile.places) {
    if (place.location == nullptr || place.resolution->unnamed == nullptr) continue;
    const Use& use = uses[base_name(place.location->image->name())];
    if (use.builds.size() == 1 && (!later_side || use.sides.size() == 2)) continue;
    Resolution& copy = joined->emplace_back(*place.resolution);
    copy.unnamed = nullptr;
    if (!copy.frames.back().is_inlined) copy.frames.back().title = copy.frames.back().stored_name = {};
    place.resolution = &copy;
  }
  profile.held.push_back(joined);
}

}  // namespace perfsym::core
