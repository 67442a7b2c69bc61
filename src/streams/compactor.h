#pragma once

#include <atomic>

#include "pipeline/pipeline.h"
#include "recording/file_writer.h"

namespace perfsym::core {

/// Writes a recording again, with call chains in place of its stack dumps.
class Compactor : public SampleSink {
 public:
  /// What the run must be set up with.
  static void prepare_options(SampleOptions& samples, StackOptions& stacks) {
    samples = {.is_verbatim = true};
    stacks = {
        .undoes_skid = false, .keeps_stack_pointers = true, .shows_interpreter = true, .has_kernel_frames = false};
  }

  /// With `keeps_failed`, the dumps that lack a file stay. Throws Error.
  Compactor(const Recording& recording, const CodeKnowledge& code, bool keeps_failed, OutputFile& output);

  [[nodiscard]] Needs needs() const override { return {.order = true, .records = true}; }
  void prepare(unsigned /*workers*/, unsigned slots) override { slots_.resize(slots); }
  void add(WorkerSlot worker_slot, const StackedSample& sample) override;
  void add_record(WorkerSlot worker_slot, const Record& record, const ThreadView& view) override;
  void commit(unsigned slot) override;
  void finish();

  /// The dumps that could not be unwound for want of a file.
  [[nodiscard]] std::uint64_t failed() const { return failed_; }

 private:
  struct alignas(64) Slot {
    std::string bytes;
    std::vector<std::pair<std::size_t, Record>> others;  ///< The records that are no samples, with their offsets.
    std::uint64_t first_time = UINT64_MAX;
    std::uint64_t last_time = 0;
  };

  void add_found_build_ids();

  const Recording& recording_;
  const CodeKnowledge& code_;
  bool keeps_failed_;
  RecordingWriter writer_;
  std::vector<Slot> slots_;
  std::uint64_t commits_ = 0;
  std::atomic<std::uint64_t> failed_ = 0;
};

}  // namespace perfsym::core
