#pragma once

#include <set>
#include <string>
#include <vector>

#include "samples/transform.h"
#include "symbols/symbolizer.h"

namespace perfsym::core {

/// Which samples count. An empty set allows all.
struct SampleFilter {
  using Names = std::set<std::string, std::less<>>;
  struct Interval {
    std::uint64_t first = 0;
    std::uint64_t last = UINT64_MAX;
  };

  /// With the shares turned into times. Throws Error.
  [[nodiscard]] SampleFilter for_recording(const Metadata& metadata) const;

  [[nodiscard]] bool allows_cpu(std::int32_t cpu) const;
  [[nodiscard]] bool allows(const Event& event) const;
  [[nodiscard]] bool allows(const SampleId& id, std::string_view comm) const;
  /// `location` is the sampled one.
  [[nodiscard]] bool allows(const Location& location, Symbolizer& symbolizer) const;
  [[nodiscard]] bool looks_at_origin() const {
    return !pids.empty() || !tids.empty() || !cpus.empty() || !comms.empty() || !times.empty() || !event.empty();
  }
  [[nodiscard]] bool looks_at_code() const { return !dsos.empty() || !symbols.empty(); }

  std::set<std::int32_t> pids;
  std::set<std::int32_t> tids;
  std::vector<Interval> cpus;
  std::vector<Interval> times;
  std::vector<std::pair<double, double>> time_shares;
  Names comms;
  Names dsos;
  Names symbols;
  std::string event;  ///< With or without its modifiers.
};

/// Drops the samples whose event, thread or time the filter rejects.
std::unique_ptr<Transform> filter_by_origin(const SampleFilter& filter);

}  // namespace perfsym::core
