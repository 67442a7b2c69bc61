#pragma once

#include <linux/perf_event.h>

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace perfsym::core {

inline constexpr std::uint32_t kLargestDump = 65528;

/// An event to record.
struct EventSpec {
  /// One of perf's common spellings, such as "cycles:u" or "sched:sched_switch". None for any other. Throws Error if
  /// it is a tracepoint that this user cannot have.
  static std::optional<EventSpec> named(std::string_view name);

  [[nodiscard]] bool is_clock() const {
    return attributes.type == PERF_TYPE_SOFTWARE && attributes.config <= PERF_COUNT_SW_TASK_CLOCK;
  }
  [[nodiscard]] bool is_tracepoint() const { return attributes.type == PERF_TYPE_TRACEPOINT; }

  std::string name;
  perf_event_attr attributes{};
  std::string format;  ///< Of a tracepoint.
};

/// What perf stores of tracefs for these; "" if none is a tracepoint.
std::string tracing_data_for(std::span<const EventSpec> events);

}  // namespace perfsym::core
