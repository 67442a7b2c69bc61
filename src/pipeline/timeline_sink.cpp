#include "pipeline/timeline_sink.h"

#include "base/error.h"

namespace perfsym::core {

void TimelineSink::add(WorkerSlot worker_slot, const StackedSample& sample) {
  Slot& slot = slots_[worker_slot.slot];
  const std::vector<StackFrame>& frames = sample.stack->frames;
  for (const StackFrame& frame : frames) symbolizer_.resolve(*frame.location, frame.location_id);
  slot.frames.insert(slot.frames.end(), frames.begin(), frames.end());
  slot.samples.emplace_back(TimedSample{{sample}, sample.event, sample.view->comm, sample.period, sample.stack->end},
                            frames.size());
}

void TimelineSink::add_record(WorkerSlot worker_slot, const Record& record, const ThreadView& /*view*/) {
  Slot& slot = slots_[worker_slot.slot];
  slot.records.push_back({slot.samples.size(), record, {record.body.begin(), record.body.end()}});
}

void TimelineSink::commit(unsigned slot) {
  Slot& content = slots_[slot];
  std::span<const StackFrame> frames = content.frames;
  auto kept = content.records.begin();
  for (std::size_t index = 0; index <= content.samples.size(); ++index) {
    for (; kept != content.records.end() && kept->samples_before == index; ++kept) {
      kept->record.body = kept->body;
      try {
        on_record(kept->record);
      } catch (const CorruptInput&) {
        continue;  // the replay has noted those that matter
      }
    }
    if (index == content.samples.size()) break;
    auto& [sample, depth] = content.samples[index];
    sample.frames = frames.first(depth);
    frames = frames.subspan(depth);
    on_sample(sample);
  }
  content.samples.clear();
  content.frames.clear();
  content.records.clear();
}

}  // namespace perfsym::core
