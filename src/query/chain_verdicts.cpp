#include "query/chain_verdicts.h"

#include <linux/perf_event.h>

#include "base/text.h"

namespace perfsym::core {

ChainVerdicts::ChainVerdicts(const Profile& profile) : profile_(profile) {
  if (std::ranges::find(profile.roots, StackEnd::recorded, &Profile::Root::end) == profile.roots.end()) return;

  paths_.reserve(profile.nodes.size());
  for (const Profile::Node& node : profile.nodes) {
    Path path = node.is_root() ? Path() : paths_[node.parent];
    if (node.is_root()) {
      const Profile::Root& root = profile.roots[node.root()];
      path.is_chain = root.end == StackEnd::recorded && profile.events[root.event].has_kernel_chains;
      path.has_registers = profile.events[root.event].has_registers;
    } else if (const Frame frame = profile.places[node.place()].frame_pointer;
               path.is_chain && frame != Frame::no_user_code) {
      // A step from generated code to more of it shows that its runtime keeps frame pointers, on stacks of its own.
      if (loses_chain(path) && (path.frame != Frame::generated || frame != Frame::generated)) {
        path.is_cut = !starts_thread(path.last_code, node.place());
        path.lost_in = path.last_code;
      }
      path.is_outermost = std::exchange(path.last_code, node.place()) == kNoPlace;
      path.frame = frame;
    }
    paths_.push_back(path);
  }
}

ChainVerdict ChainVerdicts::of(NodeId node) const {
  const Path path = empty() ? Path() : paths_[node];
  if (path.is_outermost && loses_chain(path))
    return {binary_at(path.last_code), !starts_thread(path.last_code, path.last_code)};
  const bool skips = path.frame == Frame::missing || (path.frame == Frame::in_link_register && !path.has_registers);
  return {binary_at(path.lost_in), path.is_cut, skips ? binary_at(path.last_code) : nullptr};
}

bool ChainVerdicts::starts_thread(PlaceId place, PlaceId callee) const {
  const std::string_view name = profile_.host_of(place).name;
  if (name.starts_with("__libc_start") || name.starts_with("_dl_start") || name == "_start" || name == "start_thread" ||
      name.ends_with("clone3"))
    return true;
  // A stripped C library has no names for these.
  return name.empty() && binary_at(callee) != binary_at(place) &&
         binary_at(place)->path.find("/libc.so") != std::string_view::npos;
}

}  // namespace perfsym::core
