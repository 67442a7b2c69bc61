#pragma once

#include "base/build_id.h"
#include "recording/sample.h"

/// The kernel's records other than samples. `read` throws CorruptInput, and texts point into the record.
namespace perfsym::core {

struct MmapRecord {
  static MmapRecord read(const Record& record);

  std::int32_t pid = -1;
  std::int32_t tid = -1;
  std::uint64_t start = 0;
  std::uint64_t length = 0;
  std::uint64_t offset = 0;
  std::uint32_t device_major = 0;
  std::uint32_t device_minor = 0;
  std::uint64_t inode = 0;
  std::uint64_t inode_generation = 0;
  BuildId build_id;
  std::uint32_t protection = 0;  ///< PROT_ bits.
  std::uint32_t flags = 0;       ///< MAP_ bits.
  std::string_view path;
  CpuMode mode = CpuMode::user;
};

struct CommRecord {
  static CommRecord read(const Record& record);

  std::int32_t pid = -1;
  std::int32_t tid = -1;
  std::string_view name;
  bool is_exec = false;
};

/// A fork or an exit.
struct TaskRecord {
  static TaskRecord read(const Record& record);

  std::int32_t pid = -1;
  std::int32_t parent_pid = -1;
  std::int32_t tid = -1;
  std::int32_t parent_tid = -1;
  bool is_synthesized = false;  ///< It describes a task that was already running.
};

struct KernelSymbolRecord {
  static KernelSymbolRecord read(const Record& record);

  std::uint64_t address = 0;
  std::uint32_t length = 0;
  std::uint16_t type = 0;
  bool is_removal = false;
  std::string_view name;
};

struct SwitchRecord {
  static SwitchRecord read(const Record& record);

  bool is_out = false;
  bool is_preempted = false;
  bool is_cpu_wide = false;
  std::int32_t other_pid = -1;
  std::int32_t other_tid = -1;
};

struct DeferredChainRecord {
  static DeferredChainRecord read(const Record& record);

  std::uint64_t cookie = 0;
  Words addresses;
};

/// Names a piece of a hardware trace.
struct AuxRecord {
  static AuxRecord read(const Record& record);

  std::uint64_t offset = 0;
  std::uint64_t size = 0;
  std::uint64_t flags = 0;
};

/// Holds bytes of a hardware trace.
struct AuxtraceRecord {
  static AuxtraceRecord read(const Record& record);

  std::uint64_t offset = 0;
  std::int32_t tid = -1;
  std::int32_t cpu = -1;
  Bytes payload;
};

/// The count in a LOST or LOST_SAMPLES record.
std::uint64_t read_lost_count(const Record& record);

}  // namespace perfsym::core
