#include "query/thinning.h"

namespace perfsym::core {

std::vector<std::uint32_t> thin_timeline(Profile& profile, std::size_t most) {
  const Rows<NodeId, RootId> roots = profile.root_of_each_node();
  Rows<RootId, Cost> left = profile.root_costs();
  Rows<EventId, Cost> wholes(profile.events.size());
  for (const RootId root : profile.roots.ids()) wholes[profile.roots[root].event] += left[root];
  // What is only drawn gets little, and the small events leave their room to the large.
  std::vector<EventId> events = profile.sampled_events();
  std::ranges::stable_sort(events, {}, [&](EventId event) {
    return std::pair(!profile.events[event].is_only_states, wholes[event].samples);
  });
  Rows<EventId, std::uint64_t> steps(profile.events.size());
  for (std::size_t index = 0; index < events.size(); ++index) {
    const EventId event = events[index];
    const std::size_t room =
        std::max<std::size_t>(most / (profile.events[event].is_only_states ? 8 : events.size() - index), 1);
    if (wholes[event].samples > room) steps[event] = wholes[event].period / room + 1;
    most -= std::min<std::uint64_t>({most, room, wholes[event].samples});
  }
  if (std::ranges::count(steps, 0) == std::ssize(steps)) return {};
  // Going by periods keeps a long wait, however many short ones lie around it.
  Rows<RootId, Cost> carried(profile.roots.size());
  std::vector<std::uint32_t> counts;
  bool is_exact = true;
  for (std::vector<Profile::Sample>& piece : profile.timeline) {
    std::size_t kept = 0;
    for (Profile::Sample timed : piece) {
      const RootId root = roots[timed.caller];
      carried[root] += {1, timed.period};
      const EventId event = profile.roots[root].event;
      if (--left[root].samples > 0 && carried[root].period < steps[event]) continue;
      is_exact &= carried[root].samples == 1 || profile.events[event].is_only_states;
      const Cost cost = std::exchange(carried[root], {});
      timed.period = cost.period;
      piece[kept++] = timed;
      counts.push_back(static_cast<std::uint32_t>(cost.samples));
    }
    piece.resize(kept);
  }
  if (is_exact) counts.clear();
  return counts;
}

}  // namespace perfsym::core
