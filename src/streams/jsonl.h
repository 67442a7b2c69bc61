#pragma once

#include "base/once_table.h"
#include "ingest/data_names.h"
#include "output/json_object.h"
#include "samples/tracepoints.h"
#include "streams/sample_editor.h"
#include "streams/text_sink.h"

namespace perfsym::core {

/// The keys that describe one of a location's frames in every JSON output: all but `ip`.
JsonObject frame_json(const Location& location, const Resolution& resolution, const SourceFrame& frame);

/// One JSON object for each sample.
class JsonlSink : public TextSink {
 public:
  /// Throws Error.
  JsonlSink(const Recording& recording, CodeKnowledge& code, const StackEdits& edits, FrameMatcher& matcher,
            OutputFile& output)
      : TextSink(output), code_(code), tracepoints_(recording, code), edits_(edits), matcher_(matcher) {}

  [[nodiscard]] Needs needs() const override { return {.order = true, .names = true}; }
  void prepare(unsigned workers, unsigned slots) override;
  void add(WorkerSlot worker_slot, const StackedSample& sample) override;

  std::function<JsonObject(const StackedSample&)> more_keys;

 private:
  const std::vector<std::string>& frames_of(const Location& location);
  /// The keys for its payload, its data address and its branches.
  std::string details_of(const StackedSample& sample, DataNames& data_names);

  CodeKnowledge& code_;
  Tracepoints tracepoints_;
  const StackEdits& edits_;
  FrameMatcher& matcher_;
  std::deque<SampleEditor> editors_;  ///< For each worker, if there are edits.
  std::deque<DataNames> data_names_;
  OnceTable<std::vector<std::string>> frames_;
};

}  // namespace perfsym::core
