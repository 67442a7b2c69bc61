#pragma once

#include "record/thread_registers.h"

namespace perfsym::core {

/// What `waitpid` has said of a traced thread.
struct TraceStop {
  /// The next one that this thread's tracees have ready. Never waits.
  static std::optional<TraceStop> next(std::int32_t of_thread = -1);

  [[nodiscard]] bool has_ended() const;
  /// PTRACE_EVENT_EXEC or the like; 0 if a signal is being delivered.
  [[nodiscard]] int event() const { return status >> 16; }
  /// A thread tells of its stop before it leaves its CPU.
  void wait_until_switched_out() const;
  [[nodiscard]] std::optional<ThreadRegisters> registers() const;
  /// Lets the thread do what it would have done untraced.
  void resume(bool detaches) const;

  std::int32_t tid = 0;
  int status = 0;
};

/// These return an errno, or 0. Nothing is sent to the thread, so it goes on unharmed if this process dies.
int seize_thread(std::int32_t tid, int options = 0);
int interrupt_thread(std::int32_t tid);
/// Why `seize_thread` has failed, and what to do.
std::string why_not_traceable(std::int32_t tid, int error);

}  // namespace perfsym::core
