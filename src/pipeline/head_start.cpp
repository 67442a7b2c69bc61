#include "pipeline/head_start.h"

#include "base/error.h"

namespace perfsym::core {

void HeadStart::note_files_of(const Batch& batch) {
  constexpr std::uint64_t kEarlyBatches = 16;
  if (batch.number() > kEarlyBatches) return;
  const std::lock_guard lock(mutex_);
  for (const Job& job : batch.jobs()) {
    // A chain may leave out the kernel, and then its symbols are never needed.
    if (job.record.type != PERF_RECORD_SAMPLE || job.record.mode() != CpuMode::user) continue;
    try {
      const RuntimeAddress ip{read_ip(job.record)};
      const Mapping* mapping = job.view->user.find(ip);
      if (mapping == nullptr || !noted_.insert(mapping->image).second) continue;
      waiting_.push_back(&code_.locations.at(mapping->image, mapping->offset_of(ip)));
      ++unread_;
    } catch (const CorruptInput&) {
      continue;  // it is reported in its turn
    }
  }
}

void HeadStart::load_files() {
  if (is_done()) return;
  for (std::unique_lock lock(mutex_); !waiting_.empty(); lock.lock()) {
    const Location& location = *waiting_.front();
    waiting_.pop_front();
    lock.unlock();
    code_.symbolizer.resolve(location);
    --unread_;
  }
}

}  // namespace perfsym::core
