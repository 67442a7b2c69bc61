#pragma once

#include "samples/off_cpu.h"
#include "session/session.h"
#include "trace/coresight/trace_player.h"

namespace perfsym::core {

/// Replays a recording in time order, and hands out its samples in batches. One thread at a time may use it.
class SampleSource {
 public:
  /// With `wants_records`, the kernel's other records become jobs too. Throws Error.
  explicit SampleSource(Session& session, bool wants_records = false);

  /// False at the end.
  bool fill(Batch& batch);
  /// Instead of `fill`: false at the end, and at once if there is no trace that can be decoded.
  bool next_run(TracedRun& run);
  /// Instead of `fill`: replays all records without making jobs.
  void skip_samples();

  [[nodiscard]] bool has_trace() const { return player_ != nullptr; }

 private:
  void start_trace();
  /// Takes one record. False at the end. `batch` may be null.
  bool step(Batch* batch);
  void finish(Batch* batch);
  void on_sample(const Record& record, Batch& batch);
  /// One that may be dropped, held back or counted for several events.
  void on_unusual_sample(const Record& record, Batch& batch);
  void on_other_record(const Record& record, Batch& batch);
  void add_counters(const Job& job, const SampleId& id, const ViewRef& view, Batch& batch);
  void add_sample(const Job& job, std::int32_t tid, const ViewRef& view, Batch& batch);
  void complete_deferred(std::int32_t tid, const DeferredChainRecord* chain, Batch& batch);
  void add_traced_samples(Batch& batch);

  Session& session_;
  Recording& recording_;
  Machines& machines_;
  const SampleFilter& filter_;
  bool filters_origin_;
  bool wants_records_;
  bool is_finished_ = false;
  std::uint64_t batches_ = 0;
  HashMap<std::pair<std::uint64_t, std::int32_t>, std::uint64_t> counter_values_;    ///< By id and thread.
  std::map<std::int32_t, std::vector<std::pair<std::uint64_t, HeldJob>>> deferred_;  ///< By thread, with their cookies.
  std::optional<OffCpuTracker> off_cpu_;
  std::unique_ptr<TracePlayer> player_;
  std::optional<TraceSampler> sampler_;
  std::deque<MadeSample> traced_;
};

}  // namespace perfsym::core
