#pragma once

#include "base/file.h"
#include "base/memory.h"

namespace perfsym::core {

/// A thread.
struct Task {
  /// Of one of its files in /proc.
  [[nodiscard]] std::string path(std::string_view file) const;
  /// What follows "KEY:" in its status, or "".
  [[nodiscard]] std::string status(std::string_view key) const;
  [[nodiscard]] std::string comm() const;
  /// As `ps` has it.
  [[nodiscard]] char state() const;
  /// Its id in its own pid namespace.
  [[nodiscard]] std::int32_t inner_tid() const;

  std::int32_t pid = 0;
  std::int32_t tid = 0;
};

/// A line of /proc/PID/maps.
struct ListedMapping {
  friend bool operator==(const ListedMapping&, const ListedMapping&) = default;

  std::uint64_t start = 0;
  std::uint64_t end = 0;
  std::uint64_t offset = 0;
  std::uint32_t device_major = 0;
  std::uint32_t device_minor = 0;
  std::uint64_t inode = 0;
  std::uint32_t protection = 0;
  bool is_shared = false;
  std::string path;
};

/// The system call that a thread sleeps in.
struct SystemCall {
  std::int64_t number = -1;  ///< -1 if it waits outside of one, as for a page.
  std::uint64_t first_argument = 0;
  std::uint64_t stack_pointer = 0;
  std::uint64_t instruction_pointer = 0;
};

// All give nothing for what has gone.

/// Those that have not exited.
std::vector<Task> threads_of(std::int32_t pid);
std::vector<std::int32_t> all_processes();
/// With `pids` themselves.
std::vector<std::int32_t> with_descendants(const std::vector<std::int32_t>& pids);
/// In the order of their addresses.
std::vector<ListedMapping> mappings_of(const Task& task);
/// None while it runs.
std::optional<SystemCall> system_call_of(const Task& task);

/// A file of /proc that is read again and again.
class ProcFile {
 public:
  ProcFile() = default;
  explicit ProcFile(const std::string& path);
  /// Its start, valid until the next call.
  std::string_view read();

 private:
  File file_;
  std::array<char, 160> text_{};
};

class ProcessMemory : public Memory {
 public:
  explicit ProcessMemory(std::int32_t tid) : tid_(tid) {}
  [[nodiscard]] std::size_t read(std::uint64_t address, std::span<std::byte> buffer) const override;

 private:
  std::int32_t tid_;
};

/// In nanoseconds, on the clock of the recordings.
std::uint64_t monotonic_time();

}  // namespace perfsym::core
