#pragma once

#include "pipeline/pipeline.h"

namespace perfsym::core {

/// For streams that number things as they first appear. Stacks are built and symbolized in parallel, and then shown to
/// a subclass on one thread at a time, in the order of the recording.
class TimelineSink : public SampleSink {
 public:
  struct TimedSample : SampleId {
    const Event* event = nullptr;
    std::string_view comm;
    std::uint64_t period = 0;
    StackEnd end = StackEnd::complete;
    std::span<const StackFrame> frames;
  };

  explicit TimelineSink(Symbolizer& symbolizer) : symbolizer_(symbolizer) {}

  [[nodiscard]] Needs needs() const final { return {.order = true, .records = true, .names = true}; }
  void prepare(unsigned /*workers*/, unsigned slots) override { slots_.resize(slots); }
  void add(WorkerSlot worker_slot, const StackedSample& sample) final;
  void add_record(WorkerSlot worker_slot, const Record& record, const ThreadView& view) final;
  void commit(unsigned slot) override;

 protected:
  virtual void on_sample(const TimedSample& sample) = 0;
  /// May throw CorruptInput, which skips the record.
  virtual void on_record(const Record& record) = 0;

  [[nodiscard]] Symbolizer& symbolizer() const { return symbolizer_; }

 private:
  struct KeptRecord {
    std::size_t samples_before;
    Record record;
    std::vector<std::byte> body;
  };
  struct alignas(64) Slot {
    std::vector<std::pair<TimedSample, std::size_t>> samples;  ///< With their depths.
    std::vector<StackFrame> frames;
    std::vector<KeptRecord> records;
  };

  Symbolizer& symbolizer_;
  std::vector<Slot> slots_;
};

}  // namespace perfsym::core
