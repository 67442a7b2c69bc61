#pragma once

#include <map>

#include "base/numbering.h"
#include "base/output_file.h"
#include "pipeline/timeline_sink.h"
#include "streams/hotspot_stream.h"
#include "symbols/symbolizer.h"

namespace perfsym::core {

/// What Hotspot expects from its parser.
class HotspotSink : public TimelineSink {
 public:
  /// `minor_version` is the 6 of Hotspot 1.6. A reader takes the layouts of older versions, but not of newer ones.
  HotspotSink(const Metadata& metadata, Symbolizer& symbolizer, unsigned minor_version, OutputFile& output);

  void commit(unsigned slot) override;
  /// For each batch in turn, before it is committed. Safe on any thread.
  void note_progress(double share);
  /// Sends these and the reasons for unknown frames and cut stacks, for Hotspot's summary.
  void finish(const std::vector<std::string>& warnings);

 private:
  using Type = HotspotStream::Type;

  void on_sample(const TimedSample& sample) override;
  void on_record(const Record& record) override;
  void send_features(const Metadata& metadata);
  std::int32_t string(std::string_view text);
  std::int32_t attributes_of(const Event& event);
  std::int32_t location_of(const StackFrame& frame, std::int32_t pid);
  std::int32_t send_location(std::uint64_t address, std::uint64_t elf_address, const SourcePosition& position,
                             std::int32_t pid, std::int32_t parent);
  std::int32_t entry_of(const StackFrame& at, const SourceFrame& frame, std::int32_t pid, std::int32_t call_site);

  unsigned minor_version_;
  OutputFile& output_;
  HotspotStream stream_;
  std::mutex progress_mutex_;
  std::deque<double> progress_;  ///< It is sent with its own batch, so that the stream does not depend on timing.
  double sent_progress_ = 0;
  Numbering<std::string> strings_;
  Numbering<const Event*> attributes_;
  std::vector<std::int32_t> locations_;  ///< By the id of ours, or -1.
  HashMap<std::tuple<const Image*, const Symbol*, const char*, std::int32_t>, std::int32_t> entries_;
  HashMap<std::tuple<std::int32_t, const char*, std::uint32_t>, std::int32_t> call_sites_;
  std::int32_t location_count_ = 0;
  std::vector<std::int32_t> stack_;
  std::map<StackEnd, std::uint64_t> cut_stacks_;
  std::set<std::pair<std::string_view, Reason>> unknown_;
};

}  // namespace perfsym::core
