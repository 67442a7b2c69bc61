#pragma once

#include <map>

#include "samples/batch.h"
#include "samples/sample_filter.h"

namespace perfsym::core {

/// Makes a sample of each stretch in which a thread was switched out, with the stack on which it left the CPU.
class OffCpuTracker {
 public:
  /// Adds its event to the recording. Throws Error if that has no switch records.
  OffCpuTracker(Recording& recording, const SampleFilter& filter);

  /// Whether a sample of this event is taken as its thread leaves the CPU.
  static bool marks_switch(const Event& event);

  void on_sample(const Job& job, const ViewRef& view, std::int32_t tid);
  /// For any other record of the kernel.
  void on_record(const Record& record, const SampleId& id, const ViewRef& view, Batch& batch);
  /// Threads that are still waiting count up to the last record.
  void finish(Batch& batch);

 private:
  struct Wait {
    std::optional<HeldJob> stack;
    std::optional<SampleId> since;
    ViewRef view;
    bool has_exited = false;
  };

  void end_wait(Wait& wait, std::uint64_t time, Batch& batch) const;

  const Event& event_;
  const SampleFilter& filter_;
  std::map<std::int32_t, Wait> waits_;
  std::uint64_t last_time_ = 0;
};

}  // namespace perfsym::core
