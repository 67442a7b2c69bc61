#include "record/ptrace.h"

#include <elf.h>
#include <fmt/format.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>

#include <csignal>

#include "base/input_stream.h"
#include "base/text.h"
#include "record/procfs.h"

namespace perfsym::core {
namespace {

/// The kernel restarts most calls after a stop, but lets `epoll_wait` and a few others fail. This gives them the result
/// by which they are restarted unless a handler runs.
void keep_from_failing([[maybe_unused]] std::int32_t tid) {
#ifdef __x86_64__
  constexpr std::int64_t kRestartWithoutHandler = -514;
  const auto peek = [&](std::size_t offset) { return ptrace(PTRACE_PEEKUSER, tid, offset, 0); };
  if (peek(offsetof(user_regs_struct, rax)) != -EINTR) return;
  if (const long call = peek(offsetof(user_regs_struct, orig_rax)); call >= 0 && call != SYS_close)
    ptrace(PTRACE_POKEUSER, tid, offsetof(user_regs_struct, rax), kRestartWithoutHandler);
#endif
}

}  // namespace

std::optional<TraceStop> TraceStop::next(std::int32_t of_thread) {
  int status = 0;
  const pid_t tid = waitpid(of_thread, &status, __WALL | __WNOTHREAD | WNOHANG);
  return tid > 0 ? std::optional(TraceStop{tid, status}) : std::nullopt;
}

bool TraceStop::has_ended() const { return !WIFSTOPPED(status); }

void TraceStop::wait_until_switched_out() const {
  // Any request waits for that.
  unsigned long unused = 0;
  ptrace(PTRACE_GETEVENTMSG, tid, 0, &unused);
}

std::optional<ThreadRegisters> TraceStop::registers() const {
  std::array<std::byte, 512> note{};
  iovec filled{note.data(), note.size()};
  if (ptrace(PTRACE_GETREGSET, tid, NT_PRSTATUS, &filled) != 0) return std::nullopt;
  return ThreadRegisters::from_note(own_machine(), Bytes(note).first(filled.iov_len));
}

void TraceStop::resume(bool detaches) const {
  const int signal = WSTOPSIG(status);
  const bool is_job_control = event() == PTRACE_EVENT_STOP && signal != SIGTRAP;
  if (!is_job_control) keep_from_failing(tid);
  ptrace(detaches ? PTRACE_DETACH : is_job_control ? PTRACE_LISTEN : PTRACE_CONT, tid, 0, event() == 0 ? signal : 0);
}

int seize_thread(std::int32_t tid, int options) { return ptrace(PTRACE_SEIZE, tid, 0, options) == 0 ? 0 : errno; }

int interrupt_thread(std::int32_t tid) { return ptrace(PTRACE_INTERRUPT, tid, 0, 0) == 0 ? 0 : errno; }

std::string why_not_traceable(std::int32_t tid, int error) {
  if (const std::string tracer = Task{tid, tid}.status("TracerPid"); !tracer.empty() && tracer != "0")
    return fmt::format("process {} is being traced by process {}", tid, tracer);
  const std::string scope(trimmed(read_small_file("/proc/sys/kernel/yama/ptrace_scope")));
  return fmt::format("process {} cannot be traced: {}{}", tid, std::generic_category().message(error),
                     error != EPERM ? ""
                     : scope.empty() || scope == "0"
                         ? "; run as its user or as root, and in a container with --cap-add SYS_PTRACE"
                         : "; kernel.yama.ptrace_scope allows that only to root, or to what has started it");
}

}  // namespace perfsym::core
