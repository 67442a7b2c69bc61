#include "samples/sample_source.h"

#include <fmt/format.h>

#include "base/error.h"
#include "base/parts.h"

namespace perfsym::core {
namespace {

/// The thread that a record is about. Its sample id may be that of the parent, or of nobody.
SampleId subject_of(const Record& record, const SampleId& id) {
  if (record.type == PERF_RECORD_FORK || record.type == PERF_RECORD_EXIT) {
    const TaskRecord task = TaskRecord::read(record);
    return {.pid = task.pid, .tid = task.tid};
  }
  if (record.type != PERF_RECORD_MMAP && record.type != PERF_RECORD_MMAP2 && record.type != PERF_RECORD_COMM) return id;
  ByteCursor cursor = record.cursor();
  return {.pid = cursor.s32(), .tid = cursor.s32()};
}

}  // namespace

SampleSource::SampleSource(Recording& recording, Machines& machines, Diagnostics& diagnostics,
                           const SampleOptions& options) try
    : recording_(recording),
      machines_(machines),
      filter_(options.filter.for_recording(recording.metadata())),
      transforms_all_(filter_.looks_at_origin() || options.timing != Timing::none),
      is_verbatim_(options.is_verbatim) {
  const EventTable& recorded = recording.metadata().events;
  transforms_.push_back(split_group_reads(recorded));
  if (std::ranges::any_of(recorded.all(), &Event::is_bpf_off_cpu)) {
    transforms_.push_back(unpack_bpf_off_cpu(machines));
    transforms_all_ = true;
  }
  const bool times_threads = options.timing != Timing::none && options.timing != Timing::calls;
  if (options.timing == Timing::none && !filter_.states.empty())
    throw Error("samples have states only with --wall or --off-cpu");
  if (options.timing != Timing::none) filter_.event.clear();  // there is no other to choose
  if (options.timing == Timing::calls) transforms_.push_back(time_calls(recording, made_events_, diagnostics));
  if (times_threads)
    transforms_.push_back(time_threads(options.timing, recording, filter_, span_, made_events_, diagnostics));
  if (options.timing == Timing::states) transforms_.push_back(smooth_states());
  if (filter_.looks_at_origin() && !times_threads) transforms_.push_back(filter_by_origin(filter_, span_));
  transforms_.push_back(join_deferred_chains());
  for (std::size_t index = 1; index < transforms_.size(); ++index)
    transforms_[index - 1]->next = transforms_[index].get();
  transforms_.back()->next = this;

  if (options.trace.is_on() && !is_verbatim_ && options.timing == Timing::none) start_trace(options.trace, diagnostics);
  filter_.choose_among(events());
} catch (const MissingPart&) {
  throw;
} catch (const Error& error) {
  throw Error(recording.name() + ": " + error.what());
}

void SampleSource::start_trace(TraceSampling sampling, Diagnostics& diagnostics) try {
  decoder_ = open_trace(recording_, machines_, diagnostics);
  if (decoder_) sampler_.emplace(sampling, recording_.metadata(), made_events_);
} catch (const CorruptInput& error) {
  recording_.damage().note_corruption("the description of its trace", error.what());
}

std::vector<const Event*> SampleSource::events() const {
  std::vector<const Event*> events;
  for (const Event& event : recording_.metadata().events.all()) events.push_back(&event);
  for (const Event& event : made_events_.all()) events.push_back(&event);
  return events;
}

[[gnu::flatten]] bool SampleSource::fill(Batch& batch, bool wants_records) {
  batch.clear();
  batch.start(++batches_);
  batch_ = &batch;
  batch_wants_records_ = wants_records;
  do {
    if (decoder_) add_traced_samples();
  } while (!batch.is_full() && (is_verbatim_ ? step_verbatim() : step()));
  batch_ = nullptr;
  return !batch.jobs().empty();
}

bool SampleSource::next_run(TracedRun& run) {
  while (decoder_) {
    if (decoder_->next(run)) {
      filter_.start_at(run.time);
      return true;
    }
    if (!step()) break;
  }
  return false;
}

[[gnu::noinline]] void SampleSource::add_traced_samples() {
  for (TracedRun run; !batch_->is_full();) {
    if (!traced_.empty()) {
      transforms_.front()->add(PendingSample::of(std::move(traced_.front())));
      traced_.pop_front();
    } else if (sampler_ && decoder_->next(run)) {
      sampler_->add(run, traced_);
    } else {
      return;
    }
  }
}

bool SampleSource::step() {
  if (is_finished_) return false;
  Record record;
  if (!recording_.next(record)) {
    end_records();
    return true;
  }
  try {
    if (record.type == PERF_RECORD_SAMPLE) {
      if (batch_ != nullptr) on_sample(record);
      return true;
    }
    machines_.apply(record);
    if (decoder_) decoder_->add(record, recording_.chunk());
    if (batch_ != nullptr && record.event != nullptr) on_other_record(record);
    if (batch_ != nullptr && record.type == abi::kAuxtraceError && keeps_trace_errors_)
      batch_->add(record, recording_.chunk(), machines_.view(kHostMachine, CpuMode::user, {}));
  } catch (const CorruptInput& error) {
    recording_.note_corruption(record, error);
  }
  return true;
}

[[gnu::noinline]] bool SampleSource::step_verbatim() {
  Record record;
  if (!recording_.next(record)) return false;
  try {
    machines_.apply(record);
    const bool is_sample = record.type == PERF_RECORD_SAMPLE;
    batch_->add(record, recording_.chunk(),
                is_sample ? view_of_sample(record) : machines_.view(kHostMachine, CpuMode::user, {}));
  } catch (const CorruptInput& error) {
    recording_.note_corruption(record, error);
  }
  return true;
}

[[gnu::noinline]] void SampleSource::end_records() {
  is_finished_ = true;
  machines_.finish();
  if (decoder_) decoder_->finish();
  if (batch_ == nullptr) return;
  for (const auto& transform : transforms_) transform->finish();
}

void SampleSource::on_sample(const Record& record) {
  if (transforms_all_ || record.event->has(PERF_SAMPLE_READ) || record.event->has(abi::AttrFlag::defer_callchain)) {
    transform_sample(record);
  } else {
    batch_->add(record, recording_.chunk(), view_of_sample(record));
  }
}

[[gnu::noinline]] void SampleSource::transform_sample(const Record& record) {
  const SampleId id = read_sample_id(record);
  const ViewRef& view = machines_.view(record.machine, record.mode(), id);
  transforms_.front()->add({{record, view.get(), recording_.chunk().get()}, id, &view, &recording_.chunk()});
}

[[gnu::noinline]] void SampleSource::on_other_record(const Record& record) {
  if (!batch_wants_records_ && std::ranges::none_of(transforms_, &Transform::wants_records)) return;
  const SampleId id = read_sample_id(record);
  const ViewRef& view = machines_.view(record.machine, CpuMode::user, subject_of(record, id));
  const PendingSample pending{{record, view.get(), recording_.chunk().get()}, id, &view, &recording_.chunk()};
  for (const auto& transform : transforms_) transform->add_record(pending);
  if (batch_wants_records_ && record.type != abi::kCallchainDeferred && (id.cpu < 0 || filter_.allows_cpu(id.cpu)))
    batch_->add(pending);
}

void replay_mappings(Recording& recording, Machines& machines) {
  for (Record record; recording.next(record);) {
    try {
      machines.apply(record);
    } catch (const CorruptInput& error) {
      recording.note_corruption(record, error);
    }
  }
  machines.finish();
}

}  // namespace perfsym::core
