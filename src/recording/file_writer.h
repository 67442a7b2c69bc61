#pragma once

#include <set>

#include "base/output_file.h"
#include "recording/recording.h"

namespace perfsym::core {

/// Writes a perf.data with the events and features of a recording, that is valid at every moment.
class RecordingWriter {
 public:
  /// Events with stack dumps gain call chains. Throws Error.
  RecordingWriter(const Recording& original, OutputFile& output);

  /// What stands for a header in a pipe goes into the header. Records must come in time order.
  void add(const Record& record);
  void add_samples(std::string_view records) { pending_ += records; }
  /// The output gets its name with the first one.
  void finish_round();
  void add_build_id(const RecordedBuildId& entry);
  void add_sample_times(std::uint64_t first, std::uint64_t last);
  /// Notes these, and what the original lacks.
  void finish(const RewrittenFiles& rewritten);

 private:
  void write_pending(bool is_last);
  [[nodiscard]] std::string header(bool has_features, bool is_last) const;

  const Recording& original_;
  OutputFile& output_;
  std::map<unsigned, std::string> features_;
  std::set<std::pair<std::string, std::string>> build_ids_;
  std::size_t events_ = 0;
  std::size_t announced_events_ = 0;
  std::uint64_t attributes_size_ = 0;
  std::uint64_t data_offset_ = 0;
  std::uint64_t data_size_ = 0;
  std::uint64_t features_size_ = 0;  ///< As last written.
  std::string pending_;
  std::uint64_t first_time_ = UINT64_MAX;
  std::uint64_t last_time_ = 0;
};

}  // namespace perfsym::core
