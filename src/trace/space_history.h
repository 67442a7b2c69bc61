#pragma once

#include "base/hash_map.h"
#include "machine/change.h"

namespace perfsym::core {

/// Past states of the host's address spaces. A trace reaches the recording after the records of its time.
class SpaceHistory {
 public:
  void add(const Change& change) {
    if (change.machine == kHostMachine) states_[change.pid].push_back({change.number, change.time, change.after});
  }

  /// As it was after the change `last_change`, or at `time` if that is earlier.
  [[nodiscard]] AddressSpace at(std::int32_t pid, std::uint64_t last_change, std::uint64_t time = UINT64_MAX) const {
    const auto found = states_.find(pid);
    if (found == states_.end()) return {};
    const auto after = std::ranges::partition_point(
        found->second, [&](const State& state) { return state.change <= last_change && state.time <= time; });
    return after == found->second.begin() ? AddressSpace() : after[-1].space;
  }

 private:
  struct State {
    std::uint64_t change;
    std::uint64_t time;
    AddressSpace space;
  };

  HashMap<std::int32_t, std::vector<State>> states_;
};

}  // namespace perfsym::core
