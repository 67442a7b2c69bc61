#include <map>

#include "samples/transform.h"

namespace perfsym::core {
namespace {

class DeferredChains final : public Transform {
 public:
  void add(const PendingSample& sample) override {
    constexpr std::size_t kMostWaiting = 1 << 16;
    const Record& record = sample.job.record;
    if (record.event == nullptr || !record.event->has(abi::AttrFlag::defer_callchain)) return next->add(sample);
    const Words chain = read_sample(record).call_chain;
    if (chain.size() < 2 || chain[chain.size() - 2] != abi::kContextUserDeferred) return next->add(sample);
    if (waiting_[sample.id.tid].size() == kMostWaiting) release(sample.id.tid);
    waiting_[sample.id.tid].emplace_back(chain[chain.size() - 1], sample);
  }

  [[nodiscard]] bool wants_records() const override { return !waiting_.empty(); }
  void add_record(const PendingSample& pending) override {
    const Record& record = pending.job.record;
    if (record.type == abi::kCallchainDeferred)
      release(pending.id.tid, DeferredChainRecord::read(record), *pending.chunk);
    if (record.type == PERF_RECORD_EXIT) release(TaskRecord::read(record).tid);
  }

  void finish() override {
    while (!waiting_.empty()) release(waiting_.begin()->first);
  }

 private:
  void release(std::int32_t tid, const DeferredChainRecord& chain = {}, const ChunkRef& chunk = nullptr) {
    const auto samples = waiting_.extract(tid);
    if (samples.empty()) return;
    for (const auto& [cookie, held] : samples.mapped()) {
      PendingSample sample = held.get();
      if (cookie == chain.cookie) sample.job.deferred_chain = chain.addresses;
      sample.extra = chunk;
      next->add(sample);
    }
  }

  std::map<std::int32_t, std::vector<std::pair<std::uint64_t, HeldSample>>> waiting_;  ///< By thread, with cookies.
};

}  // namespace

std::unique_ptr<Transform> join_deferred_chains() { return std::make_unique<DeferredChains>(); }

}  // namespace perfsym::core
