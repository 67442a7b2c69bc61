#include "pipeline/sample_reader.h"

#include "base/error.h"

namespace perfsym::core {

const StackedSample* SampleReader::next() {
  for (;;) {
    if (next_job_ == batch_.jobs().size()) {
      next_job_ = 0;
      if (!source_.fill(batch_, observer_ != nullptr)) return nullptr;
    }
    const Job& job = batch_.jobs()[next_job_++];
    try {
      if (!job.is_sample()) {
        observer_(job.record);
      } else if (const StackedSample* sample = builder_->build(job, std::span(batch_.jobs()).subspan(next_job_))) {
        return sample;
      }
    } catch (const CorruptInput& error) {
      source_.recording().damage().note_corruption(job.chunk->describe(job.record.header()), error.what());
    }
  }
}

}  // namespace perfsym::core
