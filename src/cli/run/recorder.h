#pragma once

#include <atomic>
#include <thread>

#include "cli/run/perf_flags.h"
#include "cli/run/process.h"

namespace perfsym::core {

/// perf, writing to a pipe until the program ends or the user interrupts.
class Recorder {
 public:
  /// Returns once `pid` is being recorded. Throws Error.
  Recorder(const RecorderOptions& options, pid_t pid);
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;
  ~Recorder();

  /// Starts to watch. `program` is null if another has started it; else it is this one's until `finish`.
  void watch(Process* program);
  [[nodiscard]] std::string stream_path() const { return "/dev/fd/" + std::to_string(stream_.descriptor()); }
  /// Waits for perf and the program. Throws Error if perf has failed.
  void finish();

 private:
  bool try_flags(const std::vector<std::string>& flags);
  void stop();
  [[nodiscard]] std::string complaint() const;

  pid_t pid_;
  std::optional<Process> perf_;
  File stream_;
  File lifeline_;  ///< perf records until this is closed, which it also is if this process is killed.
  File ready_;
  File messages_;
  std::atomic<bool> is_given_up_ = false;
  std::thread watcher_;
};

}  // namespace perfsym::core
