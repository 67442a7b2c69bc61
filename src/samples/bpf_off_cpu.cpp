#include "samples/transform.h"

namespace perfsym::core {
namespace {

class BpfOffCpu final : public Transform {
 public:
  explicit BpfOffCpu(Machines& machines) : machines_(machines) {}

  void add(const PendingSample& pending) override {
    const Record& record = pending.job.record;
    if (record.event == nullptr || !record.event->is_bpf_off_cpu() || !record.event->has(PERF_SAMPLE_RAW))
      return next->add(pending);
    const Sample carrier = read_sample(record);
    ByteCursor raw(carrier.raw, record.order);
    MadeSample made{{carrier, record.event, CpuMode::user}};
    Sample& sample = made.sample;
    sample.pid = raw.s32();
    sample.tid = raw.s32();
    sample.period = raw.u64();
    const Words chain = raw.words(raw.u64());
    for (std::size_t index = 0; index < chain.size(); ++index) {
      made.call_chain.push_back(chain[index]);
      if (sample.ip == 0 && chain[index] < PERF_CONTEXT_MAX) sample.ip = chain[index];
    }
    made.view = machines_.view(record.machine, CpuMode::user, sample);
    next->add(PendingSample::of(std::move(made)));
  }

 private:
  Machines& machines_;
};

}  // namespace

std::unique_ptr<Transform> unpack_bpf_off_cpu(Machines& machines) { return std::make_unique<BpfOffCpu>(machines); }

}  // namespace perfsym::core
