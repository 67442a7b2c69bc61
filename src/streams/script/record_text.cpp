#include "streams/script/record_text.h"

#include <fmt/format.h>
#include <sys/mman.h>

#include "address_space/mapping.h"
#include "base/text.h"
#include "recording/side_records.h"

namespace perfsym::core {
namespace {

std::string bare_zero_hex(std::uint64_t value) { return value == 0 ? "0" : fmt::format("{:#x}", value); }

std::string mmap_text(const Record& record) {
  const MmapRecord mmap = MmapRecord::read(record);
  const std::string window = fmt::format("{}/{}: [{}({}) @ {}", mmap.pid, mmap.tid, bare_zero_hex(mmap.start),
                                         bare_zero_hex(mmap.length), bare_zero_hex(mmap.offset));
  if (record.type == PERF_RECORD_MMAP) {
    return fmt::format("PERF_RECORD_MMAP {}]: {} {}", window,
                       (record.misc & PERF_RECORD_MISC_MMAP_DATA) != 0 ? 'r' : 'x', printable(mmap.path));
  }
  const std::string identity =
      (record.misc & PERF_RECORD_MISC_MMAP_BUILD_ID) != 0
          ? "<" + mmap.build_id.hex() + ">"
          : fmt::format("{:02x}:{:02x} {} {}", mmap.device_major, mmap.device_minor, mmap.inode, mmap.inode_generation);
  return fmt::format("PERF_RECORD_MMAP2 {} {}]: {} {}", window, identity,
                     permissions_of({.protection = mmap.protection, .is_shared = (mmap.flags & MAP_SHARED) != 0}),
                     printable(mmap.path));
}

std::string comm_text(const Record& record) {
  const CommRecord comm = CommRecord::read(record);
  return fmt::format("PERF_RECORD_COMM{}: {}:{}/{}", comm.is_exec ? " exec" : "", printable(comm.name), comm.pid,
                     comm.tid);
}

std::string task_text(const Record& record) {
  const TaskRecord task = TaskRecord::read(record);
  return fmt::format("PERF_RECORD_{}({}:{}):({}:{})", record.type == PERF_RECORD_FORK ? "FORK" : "EXIT", task.pid,
                     task.tid, task.parent_pid, task.parent_tid);
}

std::string switch_text(const Record& record) {
  const SwitchRecord change = SwitchRecord::read(record);
  const std::string_view leaving = change.is_preempted ? "OUT preempt" : "OUT";
  const std::string_view direction = change.is_out ? leaving : "IN";
  if (!change.is_cpu_wide) return fmt::format("PERF_RECORD_SWITCH {:11}", direction);
  return fmt::format("PERF_RECORD_SWITCH_CPU_WIDE {:11}  {} pid/tid: {:5}/{:<5}", direction,
                     change.is_out ? "next" : "prev", change.other_pid, change.other_tid);
}

}  // namespace

std::string record_text(const Record& record, ShownRecords shown) {
  switch (record.type) {
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2: return shown.mmaps ? mmap_text(record) : "";
    case PERF_RECORD_COMM: return shown.tasks ? comm_text(record) : "";
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT: return shown.tasks ? task_text(record) : "";
    case PERF_RECORD_SWITCH:
    case PERF_RECORD_SWITCH_CPU_WIDE: return shown.switches ? switch_text(record) : "";
    case PERF_RECORD_LOST: return shown.losses ? fmt::format("PERF_RECORD_LOST lost {}", read_lost_count(record)) : "";
    default: return "";
  }
}

}  // namespace perfsym::core
