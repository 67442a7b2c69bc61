#include "profile/head_start.h"

#include "base/error.h"

namespace perfsym::core {

bool HeadStart::claim(const Image* image) {
  const std::lock_guard lock(mutex_);
  return claimed_.insert(image).second;
}

void HeadStart::load_files_of(const Batch& batch) {
  constexpr std::uint64_t kEarlyBatches = 16;
  if (batch.number() > kEarlyBatches) return;
  for (const Job& job : batch.jobs()) {
    // A chain may leave out the kernel, and then its symbols are never needed.
    if (job.record.type != PERF_RECORD_SAMPLE || job.record.mode() != CpuMode::user) continue;
    try {
      const RuntimeAddress ip{read_ip(job.record)};
      const Mapping* mapping = job.view->user.find(ip);
      if (mapping != nullptr && claim(mapping->image))
        session_.symbolizer().resolve(session_.code().locations.at(job.view->user, ip, false));
    } catch (const CorruptInput&) {
      continue;  // it is reported in its turn
    }
  }
}

}  // namespace perfsym::core
