#pragma once

#include "output/json_object.h"
#include "pipeline/pipeline.h"
#include "snapshot/snapshot.h"

namespace perfsym::core {

/// Says what each thread of a snapshot does.
class ThreadStacks : public SampleSink {
 public:
  ThreadStacks(const Snapshot& snapshot, Symbolizer& symbolizer);

  [[nodiscard]] Needs needs() const override { return {.names = true}; }
  void prepare(unsigned /*workers*/, unsigned /*slots*/) override {}
  void add(WorkerSlot worker_slot, const StackedSample& sample) override;

  /// What is known of a thread beside its stack.
  [[nodiscard]] JsonObject keys_of(const StackedSample& sample) const;
  /// Once all are added. Equal stacks stand once.
  [[nodiscard]] std::string text() const;

 private:
  using Thread = Snapshot::Thread;

  [[nodiscard]] std::int32_t holder_for(const Thread& thread, const Stack& stack) const;
  [[nodiscard]] std::string call_of(const Thread& thread) const;
  [[nodiscard]] std::string state_of(const Thread& thread) const;
  [[nodiscard]] std::string heading_of(std::span<const Thread* const> threads) const;
  [[nodiscard]] std::string frames_of(const Stack& stack) const;
  [[nodiscard]] std::string deadlocks() const;

  const Snapshot& snapshot_;
  Symbolizer& symbolizer_;
  std::map<std::int32_t, const Thread*> threads_;
  std::mutex mutex_;
  std::map<std::int32_t, Stack> stacks_;
  std::map<std::int32_t, std::int32_t> holders_;  ///< By the thread that waits.
};

}  // namespace perfsym::core
