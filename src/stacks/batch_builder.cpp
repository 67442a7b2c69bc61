#include "stacks/batch_builder.h"

#include "base/error.h"

namespace perfsym::core {

void BatchBuilder::start(const Batch& batch) {
  jobs_ = batch.jobs();
  if (stitcher_ == nullptr) return;
  constexpr std::size_t kUsualDepth = 128;
  stacks_ = stitcher_->fresh_stacks();
  stacks_->entries.resize(jobs_.size());
  samples_.resize(jobs_.size());
  for (std::size_t index = 0; index < jobs_.size(); ++index) {
    Stitcher::Entry& entry = stacks_->entries[index];
    entry.tid = -1;
    // Each entry would otherwise keep the room for the deepest stack that it has ever had.
    if (entry.stack.frames.capacity() > 4 * entry.stack.frames.size() + kUsualDepth) entry.stack = {};
    samples_[index].stack = nullptr;
    try {
      const StackedSample* built =
          jobs_[index].is_sample() ? builder_->build(jobs_[index], jobs_.subspan(index + 1)) : nullptr;
      if (built == nullptr) continue;
      samples_[index] = *built;
      samples_[index].stack = &entry.stack;
      entry.tid = built->tid;
      builder_->swap_stack(entry.stack);
    } catch (const CorruptInput&) {
      continue;  // it fails again in its turn
    }
  }
  stitcher_->mend(batch.number(), stacks_);
}

}  // namespace perfsym::core
