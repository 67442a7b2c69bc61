#include "pipeline/sample_reader.h"

#include "base/error.h"

namespace perfsym::core {

const StackedSample* SampleReader::next() {
  for (;;) {
    if (next_job_ == batch_.jobs().size()) {
      next_job_ = 0;
      if (!source_.fill(batch_, observer_ != nullptr)) return nullptr;
      builder_->start(batch_);
    }
    const Job& job = batch_.jobs()[next_job_++];
    try {
      if (!job.is_sample()) {
        observer_(job.record);
      } else if (const StackedSample* sample = builder_->sample(next_job_ - 1)) {
        return sample;
      }
    } catch (const CorruptInput& error) {
      source_.recording().damage().note_corruption(job.chunk->describe(job.record.header()), error.what());
    }
  }
}

const Architecture* SampleReader::retrace(std::vector<Registers>& trail) {
  StackBuilder& builder = builder_->builder();
  builder.keep_trail(&trail);
  builder.build(batch_.jobs()[next_job_ - 1], {});
  builder.keep_trail(nullptr);
  return builder.user_architecture();
}

}  // namespace perfsym::core
