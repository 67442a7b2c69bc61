#pragma once

#include <deque>

#include "trace/traced_run.h"

namespace perfsym::core {

/// Which samples to make from a trace.
struct TraceSampling {
  /// From the text of perf's --itrace. Throws Error for what is not supported.
  static TraceSampling parse(std::string_view text);

  [[nodiscard]] bool is_on() const { return branches || instruction_period > 0; }

  bool branches = false;
  std::uint64_t instruction_period = 0;
  bool call_stacks = false;  ///< For instruction samples, from the calls and returns since the trace began.
};

struct MadeSample {
  Sample sample;
  std::vector<std::uint64_t> call_chain;
  ViewRef view;
};

/// Makes branch and instruction samples from runs.
class TraceSampler {
 public:
  TraceSampler(TraceSampling sampling, const Metadata& metadata, MadeEvents& events);

  void add(const TracedRun& run, std::deque<MadeSample>& samples);

 private:
  struct ThreadState {
    std::optional<TracedRun> previous;
    std::uint64_t instructions = 0;  ///< Since the last sample.
    std::vector<std::uint64_t> return_addresses;
  };

  void add_branch(const TracedRun& run, const ThreadState& thread, std::deque<MadeSample>& samples) const;
  void add_instructions(const TracedRun& run, ThreadState& thread, std::deque<MadeSample>& samples) const;
  static void follow_calls(const TracedRun& run, ThreadState& thread);

  TraceSampling sampling_;
  const Event* branches_ = nullptr;
  const Event* instructions_ = nullptr;
  HashMap<std::int64_t, ThreadState> threads_;
};

}  // namespace perfsym::core
