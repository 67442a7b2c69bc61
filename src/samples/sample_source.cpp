#include "samples/sample_source.h"

#include <fmt/format.h>

#include "base/error.h"

namespace perfsym::core {

SampleSource::SampleSource(Session& session, bool wants_records)
    : session_(session),
      recording_(session.recording()),
      machines_(session.machines()),
      filter_(session.options().filter),
      filters_origin_(filter_.looks_at_origin()),
      wants_records_(wants_records) {
  if (session.options().off_cpu) {
    off_cpu_.emplace(recording_, filter_);
  } else if (session.options().trace.is_on()) {
    start_trace();
  }
  const std::vector<const Event*> events = recording_.events();
  if (std::ranges::none_of(events, [&](const Event* event) { return filter_.allows(*event); })) {
    std::string names;
    for (const Event* event : events) names += (names.empty() ? "" : ", ") + event->name;
    throw Error(fmt::format("{}: no event is named {}; it has {}", recording_.name(), filter_.event, names));
  }
}

void SampleSource::start_trace() try {
  TraceSetup setup = TraceSetup::read(recording_.metadata());
  Diagnostics& diagnostics = session_.code().diagnostics;
  if (!setup.undecodable.empty())
    diagnostics.warn(fmt::format("{}: its {} trace is not decoded; only plain samples are used", recording_.name(),
                                 setup.undecodable));
  if (setup.units.empty()) return;
  player_ = std::make_unique<TracePlayer>(std::move(setup.units), recording_.metadata(), machines_, diagnostics);
  sampler_.emplace(session_.options().trace, recording_);
} catch (const CorruptInput& error) {
  recording_.damage().note_corruption("the description of its trace", error.what());
}

bool SampleSource::fill(Batch& batch) {
  batch.clear();
  batch.start(++batches_);
  do {
    if (player_) add_traced_samples(batch);
  } while (!batch.is_full() && step(&batch));
  if (session_.options().on_progress) session_.options().on_progress(recording_.progress());
  return !batch.jobs().empty();
}

bool SampleSource::next_run(TracedRun& run) {
  while (player_) {
    if (player_->next(run)) return true;
    if (!step(nullptr)) break;
  }
  return false;
}

void SampleSource::skip_samples() {
  while (step(nullptr)) {
  }
}

void SampleSource::add_traced_samples(Batch& batch) {
  for (TracedRun run; !batch.is_full();) {
    if (traced_.empty()) {
      if (!sampler_ || !player_->next(run)) return;
      sampler_->add(run, traced_);
      continue;
    }
    MadeSample& made = traced_.front();
    if (filter_.allows(*made.sample.event) && filter_.allows(made.sample, made.view->comm)) batch.add(std::move(made));
    traced_.pop_front();
  }
}

[[gnu::flatten]] bool SampleSource::step(Batch* batch) {
  if (is_finished_) return false;
  Record record;
  if (!recording_.next(record)) {
    finish(batch);
    return true;
  }
  try {
    if (record.type == PERF_RECORD_SAMPLE) {
      if (batch != nullptr) on_sample(record, *batch);
      return true;
    }
    machines_.apply(record);
    if (player_) player_->add(record, recording_.chunk());
    if (batch != nullptr && record.event != nullptr) on_other_record(record, *batch);
  } catch (const CorruptInput& error) {
    recording_.damage().note_corruption(recording_.chunk()->describe(record.header()), error.what());
  }
  return true;
}

[[gnu::noinline]] void SampleSource::finish(Batch* batch) {
  is_finished_ = true;
  machines_.finish();
  if (player_) player_->finish();
  if (batch == nullptr) return;
  while (!deferred_.empty()) complete_deferred(deferred_.begin()->first, nullptr, *batch);
  if (off_cpu_) off_cpu_->finish(*batch);
}

void SampleSource::on_sample(const Record& record, Batch& batch) {
  if (filters_origin_ || off_cpu_ || record.event->has(PERF_SAMPLE_READ) ||
      record.event->has(abi::AttrFlag::defer_callchain)) {
    on_unusual_sample(record, batch);
  } else {
    batch.add(record, recording_.chunk(), machines_.view(record.machine, record.mode(), read_thread(record)));
  }
}

[[gnu::noinline]] void SampleSource::on_unusual_sample(const Record& record, Batch& batch) {
  const SampleId id = read_sample_id(record);
  const ViewRef& view = machines_.view(record.machine, record.mode(), id);
  const Job job{.record = record, .view = view.get(), .chunk = recording_.chunk().get()};
  const Event& event = *record.event;
  if (off_cpu_) {
    off_cpu_->on_sample(job, view, id.tid);
  } else if (event.has(PERF_SAMPLE_READ) && (event.read_format & PERF_FORMAT_ID) != 0) {
    add_counters(job, id, view, batch);
  } else if (!filters_origin_ || (filter_.allows(event) && filter_.allows(id, view->comm))) {
    add_sample(job, id.tid, view, batch);
  }
}

/// A sample that reads a group stands for one sample of each member whose count has risen.
void SampleSource::add_counters(const Job& job, const SampleId& id, const ViewRef& view, Batch& batch) {
  const Event& leader = *job.record.event;
  const bool counts_each_thread = leader.has(abi::AttrFlag::inherit);
  for (const CounterValue& counter : read_counters(leader, read_sample(job.record).counters)) {
    Job member = job;
    member.counted = recording_.metadata().events.with_id(counter.id);
    if (member.counted == nullptr)
      throw CorruptInput(fmt::format("a sample counts the id {}, which no event has", counter.id));
    member.period =
        counter.value - std::exchange(counter_values_[{counter.id, counts_each_thread ? id.tid : 0}], counter.value);
    if (member.period != 0 && filter_.allows(*member.counted) && filter_.allows(id, view->comm))
      add_sample(member, id.tid, view, batch);
  }
}

void SampleSource::add_sample(const Job& job, std::int32_t tid, const ViewRef& view, Batch& batch) {
  constexpr std::size_t kMostDeferred = 1 << 16;
  if (job.record.event->has(abi::AttrFlag::defer_callchain)) [[unlikely]] {
    const Words chain = read_sample(job.record).call_chain;
    if (chain.size() >= 2 && chain[chain.size() - 2] == abi::kContextUserDeferred) {
      if (deferred_[tid].size() == kMostDeferred) complete_deferred(tid, nullptr, batch);
      deferred_[tid].emplace_back(chain[chain.size() - 1], HeldJob(job, view));
      return;
    }
  }
  batch.add(job, recording_.chunk(), view);
}

void SampleSource::complete_deferred(std::int32_t tid, const DeferredChainRecord* chain, Batch& batch) {
  const auto waiting = deferred_.find(tid);
  if (waiting == deferred_.end()) return;
  for (auto& [cookie, held] : waiting->second) {
    if (chain != nullptr && chain->cookie == cookie) held.job.deferred_chain = chain->addresses;
    batch.add(held);
  }
  deferred_.erase(waiting);
}

[[gnu::noinline]] void SampleSource::on_other_record(const Record& record, Batch& batch) {
  if (!wants_records_ && !off_cpu_ && deferred_.empty()) return;
  SampleId id = read_sample_id(record);
  if (record.type == abi::kCallchainDeferred) {
    const DeferredChainRecord chain = DeferredChainRecord::read(record);
    batch.hold(recording_.chunk());
    complete_deferred(id.tid, &chain, batch);
    return;
  }
  // These records are about the thread in their body. Their sample id may be that of the parent, or of nobody.
  SampleId subject = id;
  if (record.type == PERF_RECORD_FORK || record.type == PERF_RECORD_EXIT) {
    const TaskRecord task = TaskRecord::read(record);
    subject = {.pid = task.pid, .tid = task.tid};
    if (record.type == PERF_RECORD_EXIT) complete_deferred(task.tid, nullptr, batch);
  } else if (record.type == PERF_RECORD_MMAP || record.type == PERF_RECORD_MMAP2 || record.type == PERF_RECORD_COMM) {
    ByteCursor cursor = record.cursor();
    subject = {.pid = cursor.s32(), .tid = cursor.s32()};
  }
  const ViewRef& view = machines_.view(record.machine, CpuMode::user, subject);
  if (off_cpu_) off_cpu_->on_record(record, id, view, batch);
  if (wants_records_ && (id.cpu < 0 || filter_.allows_cpu(id.cpu))) {
    batch.add(record, recording_.chunk(), view);
  }
}

}  // namespace perfsym::core
