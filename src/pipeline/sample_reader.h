#pragma once

#include "samples/sample_source.h"
#include "stacks/stack_builder.h"

namespace perfsym::core {

/// The samples of a recording one by one, on the calling thread.
class SampleReader {
 public:
  explicit SampleReader(Session& session) : session_(session), replay_(session), builder_(session) {}

  /// Null at the end. The sample is valid until the next call.
  const StackedSample* next();
  StackBuilder& builder() { return builder_; }

 private:
  Session& session_;
  SampleSource replay_;
  StackBuilder builder_;
  Batch batch_;
  std::size_t next_job_ = 0;
};

}  // namespace perfsym::core
