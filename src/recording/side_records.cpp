#include "recording/side_records.h"

#include <sys/mman.h>

namespace perfsym::core {

MmapRecord MmapRecord::read(const Record& record) {
  ByteCursor cursor = record.cursor();
  MmapRecord mmap;
  mmap.mode = record.mode();
  mmap.pid = cursor.s32();
  mmap.tid = cursor.s32();
  mmap.start = cursor.u64();
  mmap.length = cursor.u64();
  mmap.offset = cursor.u64();
  if (record.type == PERF_RECORD_MMAP) {
    mmap.protection = (record.misc & PERF_RECORD_MISC_MMAP_DATA) != 0 ? PROT_READ : PROT_READ | PROT_EXEC;
  } else {
    if ((record.misc & PERF_RECORD_MISC_MMAP_BUILD_ID) != 0) {
      const std::uint8_t size = cursor.u8();
      cursor.skip(3);
      mmap.build_id = BuildId(clamped(cursor.take(20), 0, size));
    } else {
      mmap.device_major = cursor.u32();
      mmap.device_minor = cursor.u32();
      mmap.inode = cursor.u64();
      mmap.inode_generation = cursor.u64();
    }
    mmap.protection = cursor.u32();
    mmap.flags = cursor.u32();
  }
  mmap.path = text_until_nul(cursor.rest());
  return mmap;
}

CommRecord CommRecord::read(const Record& record) {
  ByteCursor cursor = record.cursor();
  return {.pid = cursor.s32(),
          .tid = cursor.s32(),
          .name = text_until_nul(cursor.rest()),
          .is_exec = (record.misc & PERF_RECORD_MISC_COMM_EXEC) != 0};
}

TaskRecord TaskRecord::read(const Record& record) {
  ByteCursor cursor = record.cursor();
  TaskRecord task{.pid = cursor.s32(), .parent_pid = cursor.s32(), .tid = cursor.s32(), .parent_tid = cursor.s32()};
  // Before perf had the flag, only the lack of a time showed it.
  task.is_synthesized = (record.misc & PERF_RECORD_MISC_FORK_EXEC) != 0 || (record.time == 0 && cursor.u64() == 0);
  return task;
}

KernelSymbolRecord KernelSymbolRecord::read(const Record& record) {
  ByteCursor cursor = record.cursor();
  return {.address = cursor.u64(),
          .length = cursor.u32(),
          .type = cursor.u16(),
          .is_removal = (cursor.u16() & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER) != 0,
          .name = text_until_nul(cursor.rest())};
}

SwitchRecord SwitchRecord::read(const Record& record) {
  SwitchRecord change{.is_out = (record.misc & PERF_RECORD_MISC_SWITCH_OUT) != 0,
                      .is_preempted = (record.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT) != 0,
                      .is_cpu_wide = record.type == PERF_RECORD_SWITCH_CPU_WIDE};
  if (change.is_cpu_wide) {
    ByteCursor cursor = record.cursor();
    change.other_pid = cursor.s32();
    change.other_tid = cursor.s32();
  }
  return change;
}

DeferredChainRecord DeferredChainRecord::read(const Record& record) {
  ByteCursor cursor = record.cursor();
  return {.cookie = cursor.u64(), .addresses = cursor.words(cursor.u64())};
}

AuxRecord AuxRecord::read(const Record& record) {
  ByteCursor cursor = record.cursor();
  return {.offset = cursor.u64(), .size = cursor.u64(), .flags = cursor.u64()};
}

AuxtraceRecord AuxtraceRecord::read(const Record& record) {
  ByteCursor cursor = record.cursor();
  const std::uint64_t size = cursor.u64();
  AuxtraceRecord trace{.offset = cursor.u64()};
  cursor.skip(12);  // reference, index
  trace.tid = cursor.s32();
  trace.cpu = cursor.s32();
  trace.payload = cursor.rest().last(std::min<std::uint64_t>(size, cursor.left()));
  return trace;
}

std::uint64_t read_lost_count(const Record& record) {
  return ByteCursor(record.body, record.order, record.type == PERF_RECORD_LOST ? 8 : 0).u64();
}

}  // namespace perfsym::core
