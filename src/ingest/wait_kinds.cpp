#include "ingest/wait_kinds.h"

#include "base/text.h"

namespace perfsym::core {
namespace {

struct WaitKind {
  std::string_view name;
  std::string_view prefixes;  ///< Of the kernel's functions.
};

/// An earlier one explains a later one: a page fault may wait for the disk, and the disk's driver for a lock.
constexpr auto kWaitKinds = std::to_array<WaitKind>({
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
    if (!frame.location->is_in_kernel()) break;
    best = std::min(best, by_location_.get(frame.location_id, [&] {
      const std::string_view name = symbolizer_.resolve(*frame.location).function().name;
      const auto fits = [&](const WaitKind& kind) {
        return std::ranges::any_of(split(kind.prefixes, ' '),
                                   [&](std::string_view prefix) { return name.starts_with(prefix); });
      };
      return static_cast<std::size_t>(std::ranges::find_if(kWaitKinds, fits) - kWaitKinds.begin());
    }));
  }
  return best == kWaitKinds.size() ? "" : kWaitKinds[best].name;
}

}  // namespace perfsym::core
