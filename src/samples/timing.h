#pragma once

#include "base/diagnostics.h"
#include "recording/recording.h"
#include "samples/sample_filter.h"

namespace perfsym::core {

/// The stretches of time that take the place of a recording's samples.
enum class Timing : std::uint8_t {
  none,
  off_cpu,  ///< From each switch out to the next switch in.
  waits,    ///< The same, each followed by what ended it, with the delay from then to running as its period.
  wall,     ///< All of each thread's life, by its state.
  states,   ///< The same, roughly, to be drawn. Only waits that are not brief have their stacks, and what ended them.
            ///< Nobody has asked for it, so what it lacks is no warning.
  wakers,   ///< Only what ended those waits, with their start and length.
  calls,    ///< From the entry of a system call or a probe to its return. Each name is an event.
};

/// In nanoseconds.
inline constexpr std::uint64_t kBriefStretch = 100'000;

/// For the timings of threads. It applies the filter itself, whose times clip the stretches. `span` grows to the
/// times of all records. Throws Error if nothing shows when threads waited.
std::unique_ptr<Transform> time_threads(Timing timing, const Recording& recording, SampleFilter& filter,
                                        SampleFilter::Interval& span, MadeEvents& made, Diagnostics& diagnostics);
/// Lets each stretch take in the brief ones that follow it, and then the next of its own state.
std::unique_ptr<Transform> smooth_states();
/// A return whose entry was not recorded has the state `unknown`, and no length. Throws Error if there are no pairs.
std::unique_ptr<Transform> time_calls(const Recording& recording, MadeEvents& made, Diagnostics& diagnostics);

/// An event for such samples, whose stacks are like those of `model`, if that is not null.
inline Event timed_event(std::string name, const Event* model) {
  Event event = model == nullptr ? Event{.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME} : *model;
  event.name = std::move(name);
  event.origin = Event::Origin::timed;
  event.type = PERF_TYPE_SOFTWARE;
  event.config = PERF_COUNT_SW_CONTEXT_SWITCHES;
  event.on_all_cores = nullptr;
  return event;
}

}  // namespace perfsym::core
