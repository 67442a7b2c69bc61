#include "ingest/wait_kinds.h"

#include "base/text.h"
#include "recording/unaddressed_code.h"

namespace perfsym::core {
namespace {

struct WaitKind {
  std::string_view name;
  std::string_view prefixes;  ///< Of the kernel's functions.
  std::string_view words;     ///< In the names of the C library's, for stacks that lack those.
};

/// An earlier one explains a later one: a page fault may wait for the disk, and the disk's driver for a lock.
constexpr auto kWaitKinds = std::to_array<WaitKind>({
    {"condition", "", "pthread_cond_ pthread_join pthread_clockjoin"},
    {"semaphore", "", "sem_wait sem_timedwait sem_clockwait"},
    {"page fault", "handle_mm_fault do_user_addr_fault do_page_fault"},
    {"poll", "ep_poll do_epoll_ do_sys_poll do_select core_sys_select io_cqring_wait", "poll select"},
    {"pipe", "pipe_read pipe_write pipe_wait anon_pipe_ fifo_open"},
    {"network", "sk_wait_ sk_stream_wait inet_ tcp_ udp_ unix_ sock_ __skb_wait __sys_accept __sys_connect",
     "accept connect recv"},
    {"disk",
     "io_schedule folio_wait wait_on_page jbd2_ blk_ submit_bio_wait vfs_fsync do_fsync balance_dirty_pages xlog_wait",
     "fsync fdatasync"},
    {"sleep", "do_nanosleep hrtimer_nanosleep common_nsleep msleep", "nanosleep"},
    {"child", "do_wait kernel_wait wait_for_vfork_done", "wait4 waitid waitpid"},
    {"lock",
     "futex_ __futex_ do_futex __mutex_lock rwsem_down rt_mutex do_semtimedop __do_semtimedop locks_lock fcntl_setlk",
     "lll_lock_wait pthread_mutex_ pthread_rwlock_ "},
});

}  // namespace

std::string_view WaitKinds::of(const Stack& stack) {
  std::size_t best = kWaitKinds.size();
  bool has_kernel_frames = false;
  for (const StackFrame& frame : stack.frames) {
    const bool is_in_kernel = frame.location->is_in_kernel();
    has_kernel_frames |= is_in_kernel && frame.ip.value != kInKernel;
    if (!is_in_kernel && (frame.location->image == nullptr || !frame.location->image->is_c_library())) break;
    const std::size_t kind = by_location_.get(frame.location_id, [&] {
      const std::string_view name = symbolizer_.resolve(*frame.location).function().name;
      const auto fits = [&](const WaitKind& one) {
        return std::ranges::any_of(split(is_in_kernel ? one.prefixes : one.words, ' '), [&](std::string_view part) {
          return !part.empty() && (is_in_kernel ? name.starts_with(part) : name.find(part) != std::string_view::npos);
        });
      };
      return static_cast<std::size_t>(std::ranges::find_if(kWaitKinds, fits) - kWaitKinds.begin());
    });
    // The kernel knows better, but to it a condition or a semaphore is a lock.
    if (is_in_kernel || (kind < kWaitKinds.size() && kWaitKinds[kind].prefixes.empty()) || !has_kernel_frames)
      best = std::min(best, kind);
  }
  return best == kWaitKinds.size() ? "" : kWaitKinds[best].name;
}

}  // namespace perfsym::core
