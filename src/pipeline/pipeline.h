#pragma once

#include "samples/sample_source.h"
#include "stacks/stack_builder.h"
#include "stacks/tally.h"

namespace perfsym::core {

/// Where a batch is being worked on. No two threads have the same worker or the same slot at once.
struct Seat {
  unsigned worker;
  unsigned slot;
};

/// Takes the samples of a recording on several threads.
class SampleSink {
 public:
  virtual ~SampleSink() = default;

  /// Whether `commit` is needed. If not, workers never wait for one another, and slots mean nothing.
  [[nodiscard]] virtual bool is_ordered() const = 0;
  [[nodiscard]] virtual bool wants_records() const { return false; }

  /// Whether the names of every sample will be needed. It is asked after `prepare`.
  [[nodiscard]] virtual bool names_each_sample() const { return false; }

  /// Called first, when all events are known.
  virtual void prepare(unsigned workers, unsigned slots) = 0;
  virtual void add(Seat seat, const StackedSample& sample) = 0;
  /// May throw CorruptInput, which skips the record.
  virtual void add_record(Seat /*seat*/, const Record& /*record*/, const ThreadView& /*view*/) {}
  virtual void finish_batch(unsigned /*worker*/) {}
  /// A chance to symbolize between batches. There is none while that would mean waiting for another worker's file.
  virtual void look_up_names() {}
  /// Called for one slot at a time, in the order of the recording.
  virtual void commit(unsigned /*slot*/) {}
};

/// Replays in order, works in parallel and commits in order.
Tally run_pipeline(Session& session, SampleSink& sink);

}  // namespace perfsym::core
