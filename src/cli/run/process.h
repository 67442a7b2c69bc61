#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/file.h"

namespace perfsym::core {

struct Pipe {
  /// Throws Error.
  static Pipe make();

  File reader;
  File writer;
};

/// A program that this one has started.
class Process {
 public:
  /// Each pair is a descriptor of the new process and the file that it gets. In a group of its own, Ctrl-C does not
  /// reach it. Throws FileError.
  static Process start_helper(const std::vector<std::string>& words,
                              const std::vector<std::pair<int, const File*>>& files, bool has_own_group = true);
  /// It has this one's streams and environment, with `settings`, and waits for `release`.
  static Process prepare(const std::vector<std::string>& words,
                         const std::vector<std::pair<std::string, std::string>>& settings, bool is_silent = false);

  /// Returns the error with which it could not be started, or 0.
  int release();
  [[nodiscard]] pid_t pid() const { return pid_; }
  /// As a shell gives it. Without `waits`, none while it runs.
  std::optional<int> status(bool waits);
  /// Takes nothing that a tracer waits for.
  [[nodiscard]] bool has_ended() const;
  /// What `waitpid` has given another caller.
  void set_status(int raw);

 private:
  static Process fork_with(const std::vector<std::string>& words, const std::function<void()>& set_up);

  pid_t pid_ = 0;
  std::optional<int> status_;
  File gate_;
  File failure_;
};

/// What a helper prints on both streams. Throws FileError if it cannot be started.
std::string output_of(const std::vector<std::string>& words);

}  // namespace perfsym::core
