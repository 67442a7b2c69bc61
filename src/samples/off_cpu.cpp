#include <map>

#include "base/error.h"
#include "samples/transform.h"

namespace perfsym::core {
namespace {

/// Whether a sample of this event is taken as its thread leaves the CPU.
bool marks_switch(const Event& event) {
  return event.name.starts_with("sched:sched_switch") ||
         (event.type == PERF_TYPE_SOFTWARE && event.config == PERF_COUNT_SW_CONTEXT_SWITCHES);
}

class OffCpu final : public Transform {
 public:
  explicit OffCpu(const Event& event) : event_(event) {}

  void add(const Parcel& sample) override {
    last_time_ = std::max(last_time_, sample.id.time);
    const Event* sampled = sample.job.record.event;
    if (sample.id.tid > 0 && sampled != nullptr && marks_switch(*sampled)) waits_[sample.id.tid].stack.emplace(sample);
  }

  [[nodiscard]] bool wants_records() const override { return true; }
  void add_record(const Parcel& parcel) override {
    const Record& record = parcel.job.record;
    last_time_ = std::max(last_time_, parcel.id.time);
    if (record.type == PERF_RECORD_FORK) waits_.erase(TaskRecord::read(record).tid);
    if (record.type == PERF_RECORD_EXIT) waits_[TaskRecord::read(record).tid].has_exited = true;
    if ((record.type != PERF_RECORD_SWITCH && record.type != PERF_RECORD_SWITCH_CPU_WIDE) || parcel.id.tid <= 0) return;
    Wait& wait = waits_[parcel.id.tid];
    if (!SwitchRecord::read(record).is_out) return end_wait(wait, parcel.id.time);
    wait.since = parcel.id;
    wait.view = *parcel.view;
  }

  /// Threads that are still waiting count up to the last record.
  void finish() override {
    for (auto& [tid, wait] : waits_) {
      if (!wait.has_exited) end_wait(wait, last_time_);
    }
  }

 private:
  struct Wait {
    std::optional<HeldParcel> stack;
    std::optional<SampleId> since;
    ViewRef view;
    bool has_exited = false;
  };

  void end_wait(Wait& wait, std::uint64_t time) {
    if (wait.since && time > wait.since->time) {
      Parcel sample = wait.stack ? wait.stack->get() : Parcel::of({{*wait.since, &event_}, {}, wait.view});
      sample.id = *wait.since;
      sample.job.counted = &event_;
      sample.job.period = time - wait.since->time;
      next->add(sample);
    }
    wait = {.has_exited = wait.has_exited};
  }

  const Event& event_;
  std::map<std::int32_t, Wait> waits_;
  std::uint64_t last_time_ = 0;
};

}  // namespace

std::unique_ptr<Transform> measure_off_cpu(const EventTable& events, MadeEvents& made) {
  if (std::ranges::none_of(events.all(), [](const Event& event) { return event.has(abi::AttrFlag::context_switch); }))
    throw Error("off-CPU time needs switch records; record with --switch-events -e sched:sched_switch -g");
  const auto marker = std::ranges::find_if(events.all(), marks_switch);
  Event event = marker == events.all().end() ? Event{.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME} : *marker;
  event.name = "off-cpu";
  event.origin = Event::Origin::off_cpu;
  event.type = PERF_TYPE_SOFTWARE;
  event.config = PERF_COUNT_SW_CONTEXT_SWITCHES;
  return std::make_unique<OffCpu>(made.add(std::move(event)));
}

}  // namespace perfsym::core
