#pragma once

#include "base/once_table.h"
#include "output/json_object.h"
#include "output/text_sink.h"

namespace perfsym::core {

/// The keys that describe one of a location's frames in every JSON output: all but `ip`.
JsonObject frame_json(const Location& location, const Resolution& resolution, const SourceFrame& frame);

/// One JSON object for each sample.
class JsonlSink : public TextSink {
 public:
  JsonlSink(Symbolizer& symbolizer, OutputFile& output) : TextSink(output), symbolizer_(symbolizer) {}

  [[nodiscard]] Needs needs() const override { return {.order = true, .names = true}; }
  void add(Seat seat, const StackedSample& sample) override;

 private:
  const std::vector<std::string>& frames_of(const Location& location);

  Symbolizer& symbolizer_;
  OnceTable<std::vector<std::string>> frames_;
};

}  // namespace perfsym::core
