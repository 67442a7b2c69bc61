#include "query/thinning.h"

namespace perfsym::core {

std::vector<std::uint32_t> thin_timeline(Profile& profile, std::size_t most) {
  const std::vector<std::uint32_t> roots = profile.root_of_each_node();
  std::vector<std::uint64_t> left(profile.roots.size());
  HashMap<const Event*, Cost> wholes;
  for (std::size_t node = 0; node < roots.size(); ++node) {
    const Cost& self = profile.nodes[node].self;
    if (self.samples == 0) continue;
    left[roots[node]] += self.samples;
    wholes[profile.roots[roots[node]].event] += self;
  }
  // What is only drawn gets little, and the small events leave their room to the large.
  std::vector<std::pair<const Event*, Cost>> events(wholes.begin(), wholes.end());
  std::ranges::sort(events, {}, [](const auto& event) {
    return std::tuple(!event.first->is_only_states(), event.second.samples, event.first->index);
  });
  HashMap<const Event*, std::uint64_t> steps;
  for (std::size_t index = 0; index < events.size(); ++index) {
    const auto& [event, whole] = events[index];
    const std::size_t room = std::max<std::size_t>(most / (event->is_only_states() ? 8 : events.size() - index), 1);
    if (whole.samples > room) steps[event] = whole.period / room + 1;
    most -= std::min<std::uint64_t>({most, room, whole.samples});
  }
  if (steps.empty()) return {};
  // Going by periods keeps a long wait, however many short ones lie around it.
  std::vector<Cost> carried(profile.roots.size());
  std::vector<std::uint32_t> counts;
  bool is_exact = true;
  for (std::vector<Profile::TimedSample>& piece : profile.timeline) {
    std::size_t kept = 0;
    for (Profile::TimedSample timed : piece) {
      const std::uint32_t root = roots[timed.caller];
      carried[root] += {1, timed.period};
      const auto step = steps.find(profile.roots[root].event);
      if (--left[root] > 0 && step != steps.end() && carried[root].period < step->second) continue;
      is_exact &= carried[root].samples == 1 || profile.roots[root].event->is_only_states();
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
