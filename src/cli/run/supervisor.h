#pragma once

#include <atomic>
#include <csignal>
#include <thread>

#include "cli/run/process.h"
#include "record/recorder.h"

namespace perfsym::core {

/// Starts a recorder and the program, passes signals on, and decides when the recording ends.
class Supervisor {
 public:
  /// `program`, if any, is held, and `duration` is in nanoseconds or 0. No other thread may run yet. Throws Error.
  Supervisor(RecorderOptions options, Process* program, std::uint64_t duration);
  Supervisor(const Supervisor&) = delete;
  Supervisor& operator=(const Supervisor&) = delete;
  ~Supervisor();

  [[nodiscard]] const std::shared_ptr<Recorder>& recorder() const { return recorder_; }
  /// Once the program is released.
  void watch();
  [[nodiscard]] bool is_interrupted() const { return interruption_ != 0; }
  /// After the last read. Throws Error.
  void finish();
  /// Waits for a program that was not interrupted, says what still runs, and gives the status to exit with.
  int outcome();

 private:
  /// Waits a moment. Returns the signal that asks for the end, or 0.
  int take_signal();
  [[nodiscard]] bool goes_on();
  void let_program_end();
  void stop_watching();

  Process* program_;
  std::vector<std::int32_t> pids_;
  std::uint64_t deadline_;
  sigset_t signals_{};
  sigset_t earlier_mask_{};
  std::shared_ptr<Recorder> recorder_;
  std::atomic<int> interruption_ = 0;
  std::uint64_t program_end_ = 0;
  bool has_told_of_children_ = false;
  std::jthread watcher_;
};

}  // namespace perfsym::core
