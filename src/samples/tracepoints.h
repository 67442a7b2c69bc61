#pragma once

#include <mutex>

#include "code/code_knowledge.h"
#include "machine/machine.h"
#include "recording/recording.h"
#include "samples/payload_decoder.h"

namespace perfsym::core {

/// Decodes the payloads of tracepoints. Safe on any thread.
class Tracepoints {
 public:
  Tracepoints(const Recording& recording, CodeKnowledge& code) : recording_(recording), code_(code) {}

  /// What the format's own print statement makes of the payload, safe for a terminal.
  std::string text(const Sample& sample, const ThreadView& view);
  /// The fields after the common ones. They point into the sample.
  std::vector<PayloadField> values(const Sample& sample);
  std::vector<std::string_view> field_names(const Event& event);
  /// The formats as the recording has them.
  const TracingData& formats();

 private:
  /// Null, with a warning, if the event cannot be decoded.
  PayloadDecoder* decoder_for(const Event& event);

  const Recording& recording_;
  CodeKnowledge& code_;
  std::mutex mutex_;
  Lazy<TracingData> data_;
  Lazy<std::unique_ptr<PayloadDecoder>> decoder_;
};

}  // namespace perfsym::core
