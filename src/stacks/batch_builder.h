#pragma once

#include "samples/batch.h"
#include "stacks/stack_builder.h"
#include "stacks/stitcher.h"

namespace perfsym::core {

/// Gives the samples of a batch their stacks: one by one, or all at once if they are to be stitched.
class BatchBuilder {
 public:
  /// `stitcher` may be null.
  BatchBuilder(std::unique_ptr<StackBuilder> builder, Stitcher* stitcher)
      : builder_(std::move(builder)), stitcher_(stitcher) {}

  /// Each batch of the recording must come to one of the builders that share a stitcher.
  void start(const Batch& batch);
  /// For a job that is a sample; as `StackBuilder::build`. The sample is valid until the next call.
  const StackedSample* sample(std::size_t index) {
    if (stitcher_ != nullptr && samples_[index].stack != nullptr) return &samples_[index];
    return builder_->build(jobs_[index], jobs_.subspan(index + 1));
  }
  StackBuilder& builder() { return *builder_; }

 private:
  std::unique_ptr<StackBuilder> builder_;
  Stitcher* stitcher_;
  std::span<const Job> jobs_;
  std::vector<StackedSample> samples_;
  std::shared_ptr<Stitcher::BatchStacks> stacks_;
};

}  // namespace perfsym::core
