#pragma once

#include <string>
#include <variant>
#include <vector>

#include "recording/side_records.h"

namespace perfsym::core {

/// The events in the text of `perf script`, `perf report -D` or /proc/PID/maps, also after a trip through mail.
struct PastedEvents {
  struct Event {
    std::variant<MmapRecord, CommRecord, TaskRecord> record;  ///< Its own text is not set.
    std::string name;                                         ///< The path, or the thread's name.
    std::uint64_t time = 0;                                   ///< 0 if the text has none.
  };
  struct UnreadableLine {
    std::size_t number;
    std::string text;
  };

  /// `pid` is for lines of /proc/PID/maps where the text does not name one.
  static PastedEvents parse(std::string_view text, std::int32_t pid);

  std::vector<Event> events;  ///< In time order if all have times.
  std::vector<UnreadableLine> unreadable;
  std::vector<UnreadableLine> guessed;  ///< With the path that was put together from two lines.
};

}  // namespace perfsym::core
