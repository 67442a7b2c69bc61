#include "query/frame_groups.h"

#include <fmt/format.h>

#include <map>
#include <set>

#include "base/text.h"

namespace perfsym::core {

std::string frame_label(const Location& location, const SourceFrame& frame) {
  if (!frame.stored_name.empty()) return std::string(frame.name.empty() ? frame.stored_name : frame.name);
  return location.image == nullptr ? "[unknown]" : fmt::format("[unknown] ({})", base_name(location.image->name()));
}

FrameGroups::FrameGroups(const Profile& profile, const SortKeys& keys, Symbolizer& symbolizer, bool ignores_binaries) {
  using enum SortKey::Kind;
  const bool has_functions = keys.has(function) || keys.has(line);
  const bool has_binaries = has_functions || keys.has(binary);
  const bool has_files = keys.needs_lines();
  const bool has_lines = keys.has(line);
  const FunctionTitles titles =
      has_functions ? FunctionTitles(profile, symbolizer, ignores_binaries) : FunctionTitles();
  const auto group_of = [&](const Profile::Place& place, const SourceFrame& frame) {
    FrameGroup group{.file = has_files ? frame.position.file : "", .line = has_lines ? frame.position.line : 0};
    if (place.location->image != nullptr && !ignores_binaries && (has_binaries || group.file.empty()))
      group.binary = place.location->image->name();
    if (!has_functions) return group;
    group.name = frame_label(*place.location, frame);
    group.title = titles.of(place, frame);
    if (frame.name.empty() && !frame.stored_name.empty())
      group.title = std::exchange(group.name, frame_label(*place.location, {}));
    group.is_only_inlined = group.is_only_tail_call = true;
    return group;
  };
  number_of({.name = "[no stack]"});
  for (const StackEnd end : {StackEnd::never_ran, StackEnd::before_recording, StackEnd::lost_records})
    number_of({.name = fmt::format("[no stack: {}]", name_of(end))});
  // Most frames are in a function that has been seen, which spares comparing its texts.
  HashMap<std::tuple<FunctionTitles::Key, const char*, std::uint32_t>, std::uint32_t> seen;
  first_.reserve(profile.places.size() + 1);
  for (const Profile::Place& place : profile.places) {
    for (const SourceFrame& frame : place.frames()) {
      const auto [known, is_new] =
          seen.try_emplace({FunctionTitles::key_of(place, frame), has_files ? frame.position.file.data() : nullptr,
                            has_lines ? frame.position.line : 0});
      if (is_new) known->second = number_of(group_of(place, frame));
      FrameGroup& group = groups_[numbers_.emplace_back(known->second)];
      group.is_only_inlined &= frame.is_inlined;
      group.is_only_tail_call &= place.is_tail_call;
    }
    first_.push_back(static_cast<std::uint32_t>(numbers_.size()));
  }
}

std::uint32_t FrameGroups::number_of(FrameGroup group) {
  const auto [known, is_new] =
      by_key_.try_emplace({group.shown_name(), group.binary, group.file, group.line}, groups_.size());
  if (is_new) groups_.push_back(std::move(group));
  return known->second;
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
    if (!copy.frames.back().is_inlined) copy.frames.back().stored_name = {};
    place.resolution = &copy;
  }
  profile.held.push_back(joined);
}

}  // namespace perfsym::core
