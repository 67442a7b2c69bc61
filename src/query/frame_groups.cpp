#include "query/frame_groups.h"

#include <fmt/format.h>

#include "base/text.h"

namespace perfsym::core {

FrameGroups::FrameGroups(const Profile& profile, const SortKeys& keys, bool ignores_binaries)
    : places_(profile.places), of_frame_(profile.frames.size()) {
  using enum SortKey::Kind;
  const bool has_files = keys.needs_lines();
  const bool has_lines = keys.has(line);
  const bool has_functions = keys.has(function) || has_lines;
  const bool has_binaries = has_functions || keys.has(binary);
  HashMap<std::tuple<const char*, const char*, const char*, std::uint32_t>, GroupId> by_key;
  const auto group_for = [&](const Profile::Frame& frame, FileId file_id, std::uint32_t number) {
    const Profile::Definition& definition = profile.definition_of(frame);
    const Profile::Binary& own = profile.binaries[definition.binary];
    FrameGroup group{.file = profile.files[file_id], .line = number};
    // Two sides of a comparison may have been built in two folders.
    if (ignores_binaries) group.file = profile.texts->intern(base_name(group.file));
    if (!ignores_binaries && (has_binaries || group.file.empty())) group.binary = own.path;
    if (has_functions) {
      group.title = profile.function_of(frame).title;
      group.name = definition.name.empty() ? own.unknown : definition.name;
      group.is_only_inlined = group.is_only_tail_call = true;
    }
    const std::string_view identity =
        has_functions && !group.binary.empty() ? profile.function_of(frame).binary : group.binary;
    const auto [known, is_new] =
        by_key.try_emplace({group.title.data(), identity.data(), group.file.data(), number}, groups_.next_id());
    FrameGroup& kept = is_new ? groups_.emplace_back(group) : groups_[known->second];
    if (kept.binary != group.binary) kept.binary = identity;
    if (kept.name != group.name) kept.name = group.title;
    return known->second;
  };

  groups_.add({"[no stack]", "[no stack]"});
  for (const StackEnd end : kEndsWithoutStack) {
    const std::string_view name = profile.texts->intern(fmt::format("[no stack: {}]", name_of(end)));
    groups_.add({name, name});
  }
  // Group 0 has no frames, and so stands for none.
  Rows<DefinitionId, GroupId> by_definition(profile.definitions.size());
  for (const Profile::Place& place : profile.places) {
    for (std::uint32_t at = place.first_frame; at < place.first_frame + place.frame_count; ++at) {
      const Profile::Frame& frame = profile.frames[at];
      GroupId& known = by_definition[frame.definition];
      if (has_files || known == GroupId())
        known = group_for(frame, has_files ? frame.file : FileId(), has_lines ? frame.line : 0);
      FrameGroup& group = groups_[of_frame_[at] = known];
      group.is_only_inlined &= profile.definition_of(frame).is_inlined;
      group.is_only_tail_call &= place.is_tail_call;
    }
  }
}

void FrameGroups::of(const Profile::Root& root, std::span<const PlaceId> stack, std::vector<GroupId>& groups) const {
  groups.clear();
  for (const PlaceId place : stack) groups.insert(groups.end(), of(place).begin(), of(place).end());
  if (groups.empty()) groups.push_back(without_frames(root.end));
}

}  // namespace perfsym::core
