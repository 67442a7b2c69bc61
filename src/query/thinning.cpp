#include "query/thinning.h"

namespace perfsym::core {

std::vector<std::uint32_t> thin_timeline(Profile& profile, std::size_t most) {
  const std::vector<std::uint32_t> roots = profile.root_of_each_node();
  std::vector<std::uint64_t> left(profile.roots.size());
  HashMap<const Event*, std::uint64_t> periods;
  std::size_t samples = 0;
  for (std::size_t node = 0; node < roots.size(); ++node) {
    const Cost& self = profile.nodes[node].self;
    if (self.samples == 0) continue;
    samples += self.samples;
    left[roots[node]] += self.samples;
    periods[profile.roots[roots[node]].event] += self.period;
  }
  if (samples <= most) return {};
  // Going by periods keeps a long wait, however many short ones lie around it.
  std::vector<Cost> carried(profile.roots.size());
  std::vector<std::uint32_t> counts;
  for (std::vector<Profile::Moment>& piece : profile.timeline) {
    std::size_t kept = 0;
    for (Profile::Moment moment : piece) {
      const std::uint32_t root = roots[moment.caller];
      carried[root] += {1, moment.period};
      if (--left[root] > 0 && carried[root].period <= periods[profile.roots[root].event] / most * periods.size())
        continue;
      const Cost cost = std::exchange(carried[root], {});
      moment.period = cost.period;
      piece[kept++] = moment;
      counts.push_back(static_cast<std::uint32_t>(cost.samples));
    }
    piece.resize(kept);
  }
  return counts;
}

}  // namespace perfsym::core
