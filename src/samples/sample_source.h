#pragma once

#include "recording/recording.h"
#include "samples/batch.h"
#include "samples/timing.h"
#include "trace/trace_decoder.h"

namespace perfsym::core {

struct SampleOptions {
  SampleFilter filter;
  TraceSampling trace{.instruction_period = 100, .call_stacks = true};
  Timing timing = Timing::none;
  bool is_verbatim = false;  ///< Each record is one job, even those of the recorder. Nothing else applies.
};

/// Replays a recording in time order, sends its recorded and traced samples through the transforms, and hands them out
/// in batches. One thread at a time may use it.
class SampleSource : private Transform {
 public:
  /// Throws Error.
  SampleSource(Recording& recording, Machines& machines, Diagnostics& diagnostics, const SampleOptions& options);

  /// False at the end. With `wants_records`, the kernel's other records become jobs too.
  bool fill(Batch& batch, bool wants_records = false);
  /// Instead of `fill`: false at the end, and at once if there is no trace that can be decoded.
  bool next_run(TracedRun& run);

  [[nodiscard]] bool has_trace() const { return decoder_ != nullptr; }
  [[nodiscard]] Recording& recording() const { return recording_; }
  [[nodiscard]] const SampleFilter& filter() const { return filter_; }
  /// The times of the first and the last sample, before the filter; only if that looks at their origin.
  [[nodiscard]] SampleFilter::Interval span() const { return span_; }
  /// The recorded ones that are known so far, then the made ones. Not during a `fill`.
  [[nodiscard]] std::vector<const Event*> events() const;

  /// From now on, batches also get the errors that a decoder of the trace has stored. They have no event.
  void keep_trace_errors() { keeps_trace_errors_ = true; }

 private:
  bool step_verbatim();
  /// The end of the chain of transforms.
  void add(const PendingSample& sample) override { batch_->add(sample); }
  void start_trace(TraceSampling sampling, Diagnostics& diagnostics);
  /// Takes one record. False at the end.
  bool step();
  void end_records();
  const ViewRef& view_of_sample(const Record& record) {
    return machines_.view(record.machine, record.mode(), {.pid = record.pid, .tid = record.tid, .time = record.time});
  }
  void on_sample(const Record& record);
  void transform_sample(const Record& record);
  void on_other_record(const Record& record);
  void add_traced_samples();

  Recording& recording_;
  Machines& machines_;
  SampleFilter filter_;
  SampleFilter::Interval span_{UINT64_MAX, 0};
  MadeEvents made_events_;
  std::vector<std::unique_ptr<Transform>> transforms_;
  bool transforms_all_;  ///< If not, the samples of most events go straight into the batch.
  bool is_verbatim_;
  std::unique_ptr<TraceDecoder> decoder_;
  std::optional<TraceSampler> sampler_;
  std::deque<MadeSample> traced_;
  Batch* batch_ = nullptr;  ///< Null while no samples are wanted.
  bool batch_wants_records_ = false;
  bool keeps_trace_errors_ = false;
  bool is_finished_ = false;
  std::uint64_t batches_ = 0;
};

/// Replays the changes to address spaces, and nothing else.
void replay_mappings(Recording& recording, Machines& machines);

}  // namespace perfsym::core
