#include <fmt/format.h>

#include "base/error.h"
#include "samples/transform.h"

namespace perfsym::core {
namespace {

class GroupReads final : public Transform {
 public:
  explicit GroupReads(const EventTable& events) : events_(events) {}

  void add(const PendingSample& sample) override {
    const Event* leader = sample.job.record.event;
    if (leader == nullptr || !leader->has(PERF_SAMPLE_READ) || (leader->read_format & PERF_FORMAT_ID) == 0)
      return next->add(sample);
    const std::int32_t counted_thread = leader->has(abi::AttrFlag::inherit) ? sample.id.tid : 0;
    for (const CounterValue& counter : read_counters(*leader, read_sample(sample.job.record).counters)) {
      PendingSample member = sample;
      member.job.counted = events_.with_id(counter.id);
      if (member.job.counted == nullptr)
        throw CorruptInput(fmt::format("a sample counts the id {}, which no event has", counter.id));
      member.job.period = counter.value - std::exchange(values_[{counter.id, counted_thread}], counter.value);
      if (member.job.period != 0) next->add(member);
    }
  }

 private:
  const EventTable& events_;
  HashMap<std::pair<std::uint64_t, std::int32_t>, std::uint64_t> values_;  ///< By id and thread.
};

}  // namespace

std::unique_ptr<Transform> split_group_reads(const EventTable& events) { return std::make_unique<GroupReads>(events); }

}  // namespace perfsym::core
