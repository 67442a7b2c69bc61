#include "stacks/lookahead.h"

#include "base/error.h"

namespace perfsym::core {
namespace {

constexpr std::size_t kFetchedFirst = 384;

void fetch_fields(Bytes body) {
  if (body.empty()) return;
  if (body.size() > kFetchedFirst) {
    prefetch(body.first(kFetchedFirst));
  } else {
    // A loop of changing length would cost more than it saves.
    prefetch_at(body.data());
    prefetch_at(&body[body.size() / 2]);
  }
  // The word that says how much of a dump is filled lies behind it.
  prefetch_at(&body.back());
}

}  // namespace

[[gnu::flatten]] void Lookahead::advance(std::span<const Job> later) {
  upcoming_dump_ = std::exchange(dump_after_next_, {});
  if (later.size() < 4) return;
  fetch_fields(later[3].record.body);

  // The fields of this one have arrived by now.
  const Job& job = later[1];
  if (job.record.type != PERF_RECORD_SAMPLE) return;
  try {
    const CpuMode mode = job.record.mode();
    sites_.prefetch(job.view->space(mode), is_kernel(mode), {read_ip(job.record)});
    if (job.record.event->has_stack_dumps()) fetch_dump(job.record);
  } catch (const CorruptInput&) {
    return;  // it is reported in its turn
  }
}

[[gnu::noinline]] void Lookahead::fetch_dump(const Record& record) {
  read_sample(record, later_sample_);
  const Bytes dump = later_sample_.stack_dump;
  prefetch(clamped(dump, 0, kFetchedFirst));
  dump_after_next_ = clamped(dump, kFetchedFirst);
  if (const auto start = later_sample_.user_registers.get(sampled_stack_pointer_))
    footprint_of(later_sample_).prefetch({*start, dump});
}

}  // namespace perfsym::core
