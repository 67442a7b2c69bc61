#pragma once

#include <mutex>

#include "samples/payload_decoder.h"
#include "stacks/stack_builder.h"

namespace perfsym::core {

/// Decodes the payloads of tracepoints. Safe on any thread.
class Tracepoints {
 public:
  explicit Tracepoints(Session& session) : session_(session) {}

  /// What the format's own print statement makes of the payload, safe for a terminal.
  std::string text(const StackedSample& sample);
  /// The fields after the common ones. They point into the sample.
  std::vector<PayloadField> values(const Sample& sample);
  /// The formats as the recording has them.
  const TracingData& formats();

 private:
  /// Null, with a warning, if the event cannot be decoded.
  PayloadDecoder* decoder_for(const Event& event);

  Session& session_;
  std::mutex mutex_;
  Lazy<TracingData> data_;
  Lazy<std::unique_ptr<PayloadDecoder>> decoder_;
};

}  // namespace perfsym::core
