#pragma once

#include "samples/sample_source.h"
#include "stacks/batch_builder.h"
#include "stacks/tally.h"

namespace perfsym::core {

/// What a run works on.
struct Workload {
  /// Null if there is nothing to stitch.
  [[nodiscard]] std::unique_ptr<Stitcher> make_stitcher() const {
    const bool has_dumps = std::ranges::any_of(source.recording().metadata().events.all(), &Event::has_stack_dumps);
    return stacks.stitches && stacks.has_callers && has_dumps ? std::make_unique<Stitcher>(stacks.max_frames) : nullptr;
  }
  [[nodiscard]] std::unique_ptr<BatchBuilder> make_builder(Stitcher* stitcher) const {
    return std::make_unique<BatchBuilder>(
        std::make_unique<StackBuilder>(code, source.recording().metadata(), stacks, source.filter()), stitcher);
  }

  SampleSource& source;
  CodeKnowledge& code;
  StackOptions stacks;
  unsigned jobs;
  std::function<void(double)> on_progress;  ///< After each batch is filled.
};

/// Where a batch is being worked on. No two threads have the same worker or the same slot at once.
struct WorkerSlot {
  unsigned worker;
  unsigned slot;
  std::uint64_t batch;  ///< They count up in the order of the recording.
};

/// Takes the samples of a recording on several threads.
class SampleSink {
 public:
  virtual ~SampleSink() = default;

  struct Needs {
    bool order =
        false;  ///< Without it there is no `commit`, workers never wait for one another, and slots mean nothing.
    bool records = false;  ///< The kernel's other ones.
    bool names = false;    ///< Of every sample.
    bool callers = true;
  };

  [[nodiscard]] virtual Needs needs() const = 0;
  /// Called first.
  virtual void prepare(unsigned workers, unsigned slots) = 0;
  virtual void add(WorkerSlot worker_slot, const StackedSample& sample) = 0;
  /// May throw CorruptInput, which skips the record.
  virtual void add_record(WorkerSlot /*worker_slot*/, const Record& /*record*/, const ThreadView& /*view*/) {}
  virtual void finish_batch(unsigned /*worker*/) {}
  /// A chance to symbolize between batches. There is none while that would mean waiting for another worker's file.
  virtual void look_up_names() {}
  /// Whether the slot should be committed before it takes more, which holds up its worker until it is the oldest.
  [[nodiscard]] virtual bool is_large(unsigned /*slot*/) const { return false; }
  /// Called for one slot at a time, in the order of the recording.
  virtual void commit(unsigned /*slot*/) {}
};

/// Replays in order, works in parallel and commits in order.
Tally run_pipeline(Workload workload, SampleSink& sink);

}  // namespace perfsym::core
