#pragma once

#include <cstdint>
#include <string_view>

#include "base/one_of.h"

namespace perfsym::core {

/// What a thread did in a stretch of time. `unknown` is a gap in the records. The last two are of what ended a wait.
enum class ThreadState : std::uint8_t { none, running, runnable, sleeping, disk, unknown, waker, interrupt };
inline constexpr std::string_view kThreadStateNames = "running|runnable|sleeping|disk|unknown";

constexpr std::string_view name_of(ThreadState state) {
  switch (state) {
    case ThreadState::running: return "running";
    case ThreadState::runnable: return "runnable";
    case ThreadState::sleeping: return "sleeping";
    case ThreadState::disk: return "disk";
    case ThreadState::unknown: return "unknown";
    case ThreadState::waker: return "waker";
    case ThreadState::interrupt: return "interrupt";
    default: return "";
  }
}

constexpr bool is_waiting(ThreadState state) {
  return is_one_of(state, ThreadState::runnable, ThreadState::sleeping, ThreadState::disk);
}
constexpr bool ends_wait(ThreadState state) { return is_one_of(state, ThreadState::waker, ThreadState::interrupt); }

}  // namespace perfsym::core
