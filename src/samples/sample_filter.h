#pragma once

#include <set>
#include <string>
#include <vector>

#include "samples/choices.h"
#include "samples/transform.h"
#include "symbols/symbolizer.h"

namespace perfsym::core {

/// Which samples count. An empty set allows all.
struct SampleFilter {
  using Names = Choices<std::string>;
  struct Interval {
    std::uint64_t first = 0;
    std::uint64_t last = UINT64_MAX;
  };

  /// A time on the recording's clock, or counted from its start.
  struct Time {
    std::uint64_t nanoseconds = 0;
    bool is_relative = false;
  };

  /// With the shares turned into times, and the ranges too if the start is known. Throws Error.
  [[nodiscard]] SampleFilter for_recording(const Metadata& metadata) const;
  /// Turns the ranges into times, if that is still to do.
  void start_at(std::uint64_t start);
  /// Splits `event` into the names of some of these. Throws Error.
  void choose_among(std::span<const Event* const> known);

  /// The place of its name among those that were asked for; their number if it is none of them.
  [[nodiscard]] std::size_t rank_of(const Event& candidate) const;
  [[nodiscard]] bool allows_cpu(std::int32_t cpu) const;
  [[nodiscard]] bool allows(const Event& candidate) const {
    return events.empty() || rank_of(candidate) < events.size();
  }
  [[nodiscard]] bool allows(const SampleId& id, std::string_view comm) const;
  [[nodiscard]] bool allows(ThreadState state) const { return states.empty() || states.contains(state); }
  /// The same, whatever the time.
  [[nodiscard]] bool allows_task(const SampleId& id, std::string_view comm) const;
  /// `location` is the sampled one.
  [[nodiscard]] bool allows(const Location& location, Symbolizer& symbolizer) const;
  /// A warning for each listed value that no sample has had, in this filter or in any copy.
  [[nodiscard]] std::vector<std::string> unmatched() const;
  void forget_matches();

  [[nodiscard]] bool looks_at_origin() const {
    return !pids.empty() || !tids.empty() || !cpus.empty() || !comms.empty() || looks_at_time() || !event.empty() ||
           !states.empty();
  }
  [[nodiscard]] bool looks_at_time() const { return !times.empty() || !time_ranges.empty(); }
  [[nodiscard]] bool has_relative_times() const {
    return std::ranges::any_of(time_ranges,
                               [](const auto& range) { return range.first.is_relative || range.second.is_relative; });
  }
  [[nodiscard]] bool looks_at_code() const { return !dsos.empty() || !symbols.empty(); }

  Choices<std::int32_t> pids;
  Choices<std::int32_t> tids;
  std::vector<Interval> cpus;
  std::vector<Interval> times;  ///< By their starts.
  std::vector<std::pair<Time, Time>> time_ranges;
  std::vector<std::pair<double, double>> time_shares;
  std::set<ThreadState> states;
  Names comms;
  Names dsos;
  Names symbols;
  std::string event;                ///< As it was typed: names, with or without their modifiers, between commas.
  std::vector<std::string> events;  ///< Those names.
};

/// Drops the samples whose event, thread or time the filter rejects. `span` grows to the times of all.
std::unique_ptr<Transform> filter_by_origin(SampleFilter& filter, SampleFilter::Interval& span);

}  // namespace perfsym::core
