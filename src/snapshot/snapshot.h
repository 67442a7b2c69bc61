#pragma once

#include "files/search_options.h"
#include "record/record_writer.h"
#include "recording/recording_files.h"

namespace perfsym::core {

/// All threads of a process at one moment, as a recording with one sample for each.
struct Snapshot {
  struct Thread {
    std::int32_t tid = 0;
    std::string comm;
    char state = 0;  ///< As `ps` has it; 0 in a core.
    std::optional<SystemCall> call;
    std::optional<ThreadRegisters> registers;  ///< None if it could not be stopped.
    int signal = 0;                            ///< That it died of.
    std::optional<std::uint64_t> fault_address;
    std::int32_t inner_tid = 0;
    std::int32_t awaited = 0;  ///< The holder, if what it waits for is a pthread mutex.
  };

  /// Stops it only while its stacks are copied. Throws Error.
  static Snapshot of_process(std::int32_t pid);
  /// Throws Error.
  static Snapshot of_core(const File& core, const std::string& name, const SearchOptions& search);
  /// None if these are no core's. Throws Error.
  static std::optional<Snapshot> of_core(RecordingFiles& files, const std::string& path, const SearchOptions& search);

  /// It takes the records.
  [[nodiscard]] std::shared_ptr<RecordSource> take_source();

  std::int32_t pid = 0;
  std::string architecture;
  std::vector<Thread> threads;
  std::uint64_t stopped_for = 0;  ///< In nanoseconds.
  std::vector<std::string> warnings;
  std::string records;
};

}  // namespace perfsym::core
