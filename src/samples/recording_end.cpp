#include "samples/recording_end.h"

#include <fmt/format.h>

#include <chrono>

#include "machine/recorded_files.h"

namespace perfsym::core {

std::uint64_t end_of_recording(const Recording& recording, std::uint64_t last_time, Diagnostics& diagnostics) {
  using std::chrono::nanoseconds;
  constexpr std::int64_t kShortestOfNote = 200'000'000;
  const Metadata& metadata = recording.metadata();
  const std::vector<std::string>& words = metadata.command_line;
  const bool is_attached = std::any_of(words.begin(), std::ranges::find(words, "--"), [](const std::string& word) {
    return word.starts_with("-p") || word.starts_with("-t") || word.starts_with("--pid") || word.starts_with("--tid");
  });
  if (!is_attached || metadata.is_own() || metadata.modified == 0 || last_time == 0) return last_time;
  // Without a clock of its own, its times count from this machine's start, if that has not come since.
  const nanoseconds boot =
      std::chrono::system_clock::now().time_since_epoch() - std::chrono::steady_clock::now().time_since_epoch();
  if (!metadata.clock && !recorded_system(metadata).looks_like_this_machine()) return last_time;
  const std::int64_t rest =
      metadata.modified - (metadata.clock ? static_cast<std::int64_t>(metadata.clock->wall_time_at(last_time))
                                          : boot.count() + static_cast<std::int64_t>(last_time));
  // A copy has other times.
  if (rest < kShortestOfNote || rest > metadata.modified - metadata.created) return last_time;
  diagnostics.warn(fmt::format(
      "{}: what was still open is taken to last until the file was finished, {:.2f} s after its last record",
      recording.name(), static_cast<double>(rest) / 1e9));
  return last_time + static_cast<std::uint64_t>(rest);
}

}  // namespace perfsym::core
