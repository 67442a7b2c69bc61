#pragma once

#include "machine/machines.h"
#include "samples/job.h"

namespace perfsym::core {

/// A step that samples pass through in time order. It may change, drop, multiply or hold back each one.
class Transform {
 public:
  virtual ~Transform() = default;

  /// These throw CorruptInput, which skips the record.
  virtual void add(const PendingSample& sample) = 0;
  /// For the kernel's other records, while `wants_records`. The view is that of the thread which the record is about.
  virtual void add_record(const PendingSample& /*record*/) {}
  [[nodiscard]] virtual bool wants_records() const { return false; }
  /// There are no more records.
  virtual void finish() {}

  Transform* next = nullptr;
};

/// A sample that reads a group stands for one sample of each member whose count has risen.
std::unique_ptr<Transform> split_group_reads(const EventTable& events);
/// The samples of `perf record --off-cpu` come from whichever thread runs next, and hold the one that waited, its time
/// and its chain in their raw data.
std::unique_ptr<Transform> unpack_bpf_off_cpu(Machines& machines);
/// Gives a sample the user part of its chain, which comes in a later record.
std::unique_ptr<Transform> join_deferred_chains();

}  // namespace perfsym::core
