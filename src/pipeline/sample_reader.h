#pragma once

#include "pipeline/pipeline.h"

namespace perfsym::core {

/// The samples of a recording one by one, on the calling thread.
class SampleReader {
 public:
  explicit SampleReader(const Workload& workload)
      : source_(workload.source),
        stitcher_(workload.make_stitcher()),
        builder_(workload.make_builder(stitcher_.get())) {}

  /// Null at the end. The sample is valid until the next call.
  const StackedSample* next();
  /// From now on, `next` passes the other records before each sample to `observer`, which may throw CorruptInput.
  void observe_records(std::function<void(const Record&)> observer) {
    source_.keep_trace_errors();
    observer_ = std::move(observer);
  }
  /// Unwinds the last sample once more, for the registers of each frame. Returns the architecture of its code, or null.
  const Architecture* retrace(std::vector<Registers>& trail);

 private:
  SampleSource& source_;
  std::unique_ptr<Stitcher> stitcher_;
  std::unique_ptr<BatchBuilder> builder_;
  std::function<void(const Record&)> observer_;
  Batch batch_;
  std::size_t next_job_ = 0;
};

}  // namespace perfsym::core
