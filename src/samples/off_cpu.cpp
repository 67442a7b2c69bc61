#include "samples/off_cpu.h"

#include "base/error.h"

namespace perfsym::core {
namespace {

const Event& add_off_cpu_event(Recording& recording) {
  const auto& events = recording.metadata().events.all();
  if (std::ranges::none_of(events, [](const Event& event) { return event.has(abi::AttrFlag::context_switch); })) {
    throw Error(recording.name() +
                ": off-CPU time needs switch records; record with --switch-events -e sched:sched_switch -g");
  }
  const auto marker = std::ranges::find_if(events, OffCpuTracker::marks_switch);
  Event event = marker == events.end() ? Event{.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME} : *marker;
  event.name = "off-cpu";
  event.origin = Event::Origin::off_cpu;
  event.type = PERF_TYPE_SOFTWARE;
  event.config = PERF_COUNT_SW_CONTEXT_SWITCHES;
  return recording.add_event(std::move(event));
}

}  // namespace

OffCpuTracker::OffCpuTracker(Recording& recording, const SampleFilter& filter)
    : event_(add_off_cpu_event(recording)), filter_(filter) {}

bool OffCpuTracker::marks_switch(const Event& event) {
  return event.name.starts_with("sched:sched_switch") ||
         (event.type == PERF_TYPE_SOFTWARE && event.config == PERF_COUNT_SW_CONTEXT_SWITCHES);
}

void OffCpuTracker::on_sample(const Job& job, const ViewRef& view, std::int32_t tid) {
  last_time_ = std::max(last_time_, job.record.time);
  if (tid > 0 && marks_switch(*job.record.event)) waits_[tid].stack.emplace(job, view);
}

void OffCpuTracker::on_record(const Record& record, const SampleId& id, const ViewRef& view, Batch& batch) {
  last_time_ = std::max(last_time_, id.time);
  if (record.type == PERF_RECORD_FORK) waits_.erase(TaskRecord::read(record).tid);
  if (record.type == PERF_RECORD_EXIT) waits_[TaskRecord::read(record).tid].has_exited = true;
  if ((record.type != PERF_RECORD_SWITCH && record.type != PERF_RECORD_SWITCH_CPU_WIDE) || id.tid <= 0) return;
  Wait& wait = waits_[id.tid];
  if (SwitchRecord::read(record).is_out) {
    wait.since = id;
    wait.view = view;
  } else {
    end_wait(wait, id.time, batch);
  }
}

void OffCpuTracker::end_wait(Wait& wait, std::uint64_t time, Batch& batch) const {
  if (wait.since && time > wait.since->time && filter_.allows(*wait.since, wait.view->comm)) {
    if (wait.stack) {
      wait.stack->job.counted = &event_;
      wait.stack->job.period = time - wait.since->time;
      batch.add(*wait.stack);
    } else {
      MadeSample made{.view = wait.view};
      static_cast<SampleId&>(made.sample) = *wait.since;
      made.sample.event = &event_;
      made.sample.period = time - wait.since->time;
      batch.add(std::move(made));
    }
  }
  wait = {.has_exited = wait.has_exited};
}

void OffCpuTracker::finish(Batch& batch) {
  for (auto& [tid, wait] : waits_) {
    if (!wait.has_exited) end_wait(wait, last_time_, batch);
  }
}

}  // namespace perfsym::core
