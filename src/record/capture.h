#pragma once

#include "record/event_rings.h"
#include "record/recorder.h"
#include "record/thread_sampler.h"
#include "recording/side_records.h"

namespace perfsym::core {

/// Takes records from the best sources that the machine allows. Only the thread that has made it may use it.
class Capture {
 public:
  /// Throws Error.
  Capture(const RecorderOptions& options, Diagnostics& diagnostics);

  /// Waits until there is something to do, or for a moment, and does it. False once all tasks have gone.
  bool step();
  void finish();
  /// Whether it is time to pass the records on.
  [[nodiscard]] bool has_round() const { return has_round_; }
  [[nodiscard]] std::set<std::int32_t> survivors() const;
  [[nodiscard]] std::optional<int> taken_status() const;

  RecordWriter writer;
  std::string description;
  std::uint64_t last_activity = 0;

 private:
  void choose_events();
  void start_rings();
  void start_tracing(int refusal);
  void attach_rings();
  void add_wait_stacks();
  void describe_process(std::int32_t pid);
  void watch(int descriptor);
  void set_timer(std::uint64_t period);
  /// Returns whether the record is kept.
  bool observe(const Record& record);
  void observe_task(const Record& record);
  void drain();
  void account_for_gap();
  void follow_sampler(std::uint64_t now);
  void ration_switches(std::uint64_t now);

  const RecorderOptions& options_;
  Diagnostics& diagnostics_;
  std::vector<EventSpec> events_;
  std::uint64_t period_ = 0;
  std::optional<std::size_t> wait_event_;  ///< For the stacks of waits, where the kernel gives none.
  InterpretedStacks interpreted_{writer, diagnostics_};
  StackTaker taker_{writer, interpreted_};
  std::optional<EventRings> rings_;
  std::optional<ThreadSampler> sampler_;
  bool samples_interpreters_ = false;
  std::optional<std::size_t> switch_event_;
  bool has_switch_stacks_ = false;
  std::uint64_t switch_debt_ = 0;  ///< The time that the recent switches are allowed.
  std::uint64_t last_rationing_ = 0;
  File poller_;
  File timer_;
  File child_signals_;
  std::uint64_t timer_period_ = 0;
  std::uint64_t last_round_ = 0;
  bool has_round_ = false;
  std::map<std::int32_t, Task> threads_;
  std::size_t threads_seen_ = 0;
  Task first_thread_;
  std::map<std::int32_t, RecordWriter::Stamp> fresh_waits_;
  std::vector<std::pair<std::uint64_t, std::function<void()>>>
      changes_;  ///< By time, as each CPU has a buffer of its own.
  std::uint64_t accounted_ = 0;
  bool is_clock_on_ = true;
  std::size_t asked_events_ = 0;
  std::uint64_t rounds_ = 0;
};

}  // namespace perfsym::core
