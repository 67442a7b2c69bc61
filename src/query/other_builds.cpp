#include "query/other_builds.h"

#include <map>

#include "base/text.h"

namespace perfsym::core {

void join_unknown_of_other_builds(Profile& profile, std::optional<std::uint32_t> later_side) {
  struct Use {
    std::set<std::string> builds;
    std::set<bool> sides;
  };
  const auto goes_by_extent = [](const Profile::Definition& one) { return one.name.empty() && one.is_one_function(); };
  std::set<std::pair<BinaryId, bool>> sampled;
  const Rows<NodeId, RootId> roots = profile.root_of_each_node();
  for (const NodeId id : profile.nodes.ids()) {
    const Profile::Node& node = profile.nodes[id];
    if (!node.is_root() && goes_by_extent(profile.host_of(node.place())))
      sampled.emplace(profile.host_of(node.place()).binary,
                      profile.roots[roots[id]].recording >= later_side.value_or(0));
  }
  std::map<std::string_view, Use> uses;
  for (const auto& [id, side] : sampled) {
    const Profile::Binary& binary = profile.binaries[id];
    Use& use = uses[base_name(binary.path)];
    use.builds.insert(binary.build_id.empty() ? std::to_string(binary.rank) : std::string(binary.build_id));
    use.sides.insert(side);
  }
  for (Profile::Definition& definition : profile.definitions) {
    if (!goes_by_extent(definition)) continue;
    const Use& use = uses[base_name(profile.binaries[definition.binary].path)];
    if (use.builds.size() == 1 && (!later_side || use.sides.size() == 2)) continue;
    definition.stored_name = {};
    definition.function = profile.function_for("", definition.binary);
  }
}

}  // namespace perfsym::core
