#pragma once

#include "trace/trace_sampler.h"
#include "unwind/stack.h"

namespace perfsym::core {

/// A sample or another record, with all that is needed to work on it on any thread.
struct Job {
  [[nodiscard]] bool is_sample() const { return made != nullptr || record.type == PERF_RECORD_SAMPLE; }
  /// The one that a sample counts for.
  [[nodiscard]] const Event& event() const {
    return counted != nullptr ? *counted : *(made != nullptr ? made->event : record.event);
  }

  Record record;
  const ThreadView* view = nullptr;
  const Chunk* chunk = nullptr;
  const Sample* made = nullptr;    ///< If not null, this is the sample, and there is no record.
  const Event* counted = nullptr;  ///< If not null, the sample counts `period` for this event instead of its own.
  std::uint64_t period = 0;
  Words deferred_chain;
  std::uint64_t start = 0;  ///< With a `state`, the sample stands for the `period` nanoseconds from then.
  ThreadState state = ThreadState::none;
  StackEnd without_frames = StackEnd::no_stack_recorded;  ///< Why a made one has none.
};

/// A job on its way through the transforms. It is valid only during the call that it is passed to.
struct PendingSample {
  static PendingSample of(MadeSample sample);

  Job job;
  SampleId id;
  const ViewRef* view = nullptr;
  const ChunkRef* chunk = nullptr;    ///< Null for a made sample.
  std::shared_ptr<const void> extra;  ///< Holds a made sample or a deferred chain.
};

/// A recorded sample that waits for a later record. It copies its record, so as to pin no large buffer.
class HeldSample {
 public:
  explicit HeldSample(const PendingSample& original);

  /// Valid while this is unchanged.
  [[nodiscard]] PendingSample get() const { return {pending_.job, pending_.id, &view_, &chunk_, pending_.extra}; }

 private:
  PendingSample pending_;
  ViewRef view_;
  ChunkRef chunk_;
};

}  // namespace perfsym::core
