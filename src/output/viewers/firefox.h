#pragma once

#include <map>
#include <memory>

#include "output/viewers/numbering.h"
#include "pipeline/timeline_sink.h"

namespace perfsym::core {

/// The Firefox Profiler's processed format, version 55. Each event of each thread is a track.
class FirefoxSink : public TimelineSink {
 public:
  explicit FirefoxSink(Session& session);
  ~FirefoxSink() override;

  /// After the last sample.
  [[nodiscard]] std::string json() const;

 private:
  class Track;

  void on_sample(const TimedSample& sample) override;
  std::uint32_t library_of(const Image& image);

  Session& session_;
  std::optional<std::uint64_t> start_time_;
  std::map<std::tuple<std::uint32_t, std::int32_t, std::int32_t>, std::unique_ptr<Track>>
      tracks_;  ///< By event, pid and tid.
  Numbering<std::string> library_numbers_;
  std::vector<const Image*> libraries_;
};

}  // namespace perfsym::core
