#pragma once

#include "base/diagnostics.h"
#include "recording/recording_files.h"

namespace perfsym::core {

struct RecorderOptions {
  std::vector<std::int32_t> pids;
  bool is_held = false;  ///< The one pid is a child that has yet to call exec.
  bool takes_machine = false;
  std::vector<std::string> events;  ///< None means the CPU's clock.
  std::uint64_t rate = 999;
  std::optional<std::size_t> period;
  bool wants_waits = false;
  bool reads_interpreters = true;
  std::vector<std::string> passed_on;  ///< To perf. Each takes the place of what would be chosen for it.
  std::vector<std::string> command_line;
};

/// Records from when it is made until it is stopped, or until all that it follows has ended. Safe on any thread.
class Recorder : public RecordSource {
 public:
  /// What is left can still be read.
  virtual void stop() = 0;
  [[nodiscard]] virtual bool has_ended() const = 0;
  /// After the last read. Throws Error if it has failed.
  virtual void finish() = 0;
  /// The processes that it has seen start, and not end.
  [[nodiscard]] virtual std::set<std::int32_t> survivors() const { return {}; }
  /// When it last took a sample, by `monotonic_time`.
  [[nodiscard]] virtual std::uint64_t last_activity() const { return 0; }
  /// The raw status of the held child, if tracing has taken it from `waitpid`.
  [[nodiscard]] virtual std::optional<int> taken_status() const { return std::nullopt; }

  std::string description;  ///< How it records, in one line.
  Diagnostics diagnostics;
};

/// Whether perfsym's own recorder knows all that is asked for. Throws Error.
bool needs_no_perf(const RecorderOptions& options);
/// SIGCHLD must be blocked in all threads. Throws Error.
std::shared_ptr<Recorder> start_own_recorder(const RecorderOptions& options);

}  // namespace perfsym::core
