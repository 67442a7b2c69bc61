#pragma once

#include <bit>
#include <map>

#include "query/frame_groups.h"

namespace perfsym::core {

/// The lengths of some stretches of time, in nanoseconds.
struct Durations {
  /// Call it after the last is added.
  void sort() { std::ranges::sort(lengths); }
  /// The shortest that this share of them does not exceed; 0 if there are none.
  [[nodiscard]] std::uint64_t percentile(unsigned percent) const {
    return lengths.empty() ? 0 : lengths[(lengths.size() * percent + 99) / 100 - 1];
  }
  /// By power of two: how many are from 2^(N-1) to below 2^N.
  [[nodiscard]] std::map<unsigned, std::uint64_t> histogram() const {
    std::map<unsigned, std::uint64_t> counts;
    for (const std::uint64_t length : lengths) ++counts[std::min(63U, static_cast<unsigned>(std::bit_width(length)))];
    return counts;
  }

  std::deque<std::uint64_t> lengths;
  std::uint64_t total = 0;
};

/// A stack by its functions from the innermost, in one thread or in one kind of thread.
struct CallPath {
  friend auto operator<=>(const CallPath&, const CallPath&) = default;

  std::string_view comm;
  std::int32_t tid = 0;
  std::vector<std::string_view> functions;
};

/// The waits in one place, or the calls of one name.
struct Delay {
  struct Case {
    std::uint64_t length = 0;
    std::uint64_t time = 0;
    CallPath path;
  };
  struct Waker {
    CallPath path;
    bool is_interrupt = false;  ///< Then its thread only happened to be running.
    Durations until_running;
  };

  std::string_view name;  ///< Of the function that waits, or of the call.
  std::string_view binary;
  ThreadState state = ThreadState::none;
  std::string_view kind;
  Durations durations;
  bool is_idle = false;          ///< Its threads did next to nothing else, while others worked.
  std::uint64_t unfinished = 0;  ///< Calls that were still open at the end.
  std::uint64_t untimed = 0;     ///< Calls whose entry was not recorded.
  std::vector<Case> longest;
  std::vector<Waker> wakers;  ///< The most frequent first.
};

/// What a thread did while others waited for it.
struct Cause {
  std::string_view name;
  ThreadState state = ThreadState::running;
  std::uint64_t caused = 0;
  CallPath path;  ///< That which has caused the most.
};

struct Delays {
  std::vector<Delay> delays;  ///< The greatest total first, and the idle ones last.
  std::vector<Cause> causes;  ///< The greatest first.
};

/// From a profile with a timeline, which it uses up. Waits need the tags of the key `wait`. Names point into the
/// profile.
Delays gather_delays(Profile& profile, bool are_waits, std::size_t longest);

}  // namespace perfsym::core
