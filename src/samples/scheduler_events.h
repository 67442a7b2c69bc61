#pragma once

#include "recording/metadata.h"
#include "recording/sample.h"
#include "recording/tracing_data.h"

namespace perfsym::core {

/// What each event of a recording says about scheduling.
struct SchedulerEvents {
  enum class Role : std::uint8_t { other, cpu_time, leaving, waking, whole_wait };
  struct Meaning {
    Role role = Role::other;
    std::optional<TracingData::Number> thread, state, next_thread, flags;
  };

  static constexpr std::string_view kRecordLine =
      "perf record -g --switch-events -e cpu-clock -e sched:sched_switch -e sched:sched_waking";

  /// Throws Error if there is nothing.
  explicit SchedulerEvents(const Metadata& metadata);

  [[nodiscard]] bool has(Role role) const {
    return std::ranges::find(meanings, role, &Meaning::role) != meanings.end();
  }
  /// What cannot be known from them, in a clause with the command that would record it; or "".
  [[nodiscard]] std::string shortcomings(bool wants_running, bool wants_wakers) const;

  std::vector<Meaning> meanings;  ///< By event.
  const Event* model = nullptr;   ///< One whose stacks stand for the waits.
  bool has_switch_records = false;
  bool are_thinned = false;
  bool is_own = false;
  std::string_view record_line;  ///< The command that would record all of them.
  bool is_system_wide = false;
  bool follows_whole_processes = true;  ///< So a thread without records did not run.
};

/// From the `prev_state` of sched_switch; `none` if the thread has ended.
ThreadState state_after_switch(std::uint64_t kernel_state);

}  // namespace perfsym::core
