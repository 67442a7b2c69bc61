#include "ingest/wait_kinds.h"

#include "base/text.h"

namespace perfsym::core {
namespace {

struct WaitKind {
  std::string_view name;
  std::string_view prefixes;  ///< Of functions.
};

/// An earlier one explains a later one: a page fault may wait for the disk, and the disk's driver for a lock.
constexpr auto kWaitKinds = std::to_array<WaitKind>({
    {"condition", "pthread_cond_ __pthread_cond_ ___pthread_cond_ pthread_join __pthread_clockjoin ___pthread_join"},
    {"page fault", "handle_mm_fault do_user_addr_fault do_page_fault"},
    {"poll", "ep_poll do_epoll_ do_sys_poll do_select core_sys_select io_cqring_wait"},
    {"pipe", "pipe_read pipe_write pipe_wait anon_pipe_ fifo_open"},
    {"network", "sk_wait_ sk_stream_wait inet_ tcp_ udp_ unix_ sock_ __skb_wait __sys_accept __sys_connect"},
    {"disk",
     "io_schedule folio_wait wait_on_page jbd2_ blk_ submit_bio_wait vfs_fsync do_fsync balance_dirty_pages xlog_wait"},
    {"sleep", "do_nanosleep hrtimer_nanosleep common_nsleep msleep"},
    {"child", "do_wait kernel_wait wait_for_vfork_done"},
    {"lock",
     "futex_ __futex_ do_futex __mutex_lock rwsem_down rt_mutex do_semtimedop __do_semtimedop locks_lock fcntl_setlk"},
});

}  // namespace

std::string_view WaitKinds::of(const Stack& stack) {
  std::size_t best = kWaitKinds.size();
  for (const StackFrame& frame : stack.frames) {
    const bool is_in_kernel = frame.location->is_in_kernel();
    if (!is_in_kernel && (frame.location->image == nullptr || !frame.location->image->is_c_library())) break;
    best = std::min(best, by_location_.get(frame.location_id, [&] {
      const std::string_view name = symbolizer_.resolve(*frame.location).function().name;
      const auto fits = [&](const WaitKind& kind) {
        return std::ranges::any_of(split(kind.prefixes, ' '),
                                   [&](std::string_view prefix) { return name.starts_with(prefix); });
      };
      // Only the first kind is told by the C library's functions.
      const auto kind = static_cast<std::size_t>(std::ranges::find_if(kWaitKinds, fits) - kWaitKinds.begin());
      return is_in_kernel || kind == 0 ? kind : kWaitKinds.size();
    }));
  }
  return best == kWaitKinds.size() ? "" : kWaitKinds[best].name;
}

}  // namespace perfsym::core
