#pragma once

#include <vector>

#include "record/event_spec.h"
#include "record/procfs.h"
#include "record/thread_registers.h"
#include "recording/unaddressed_code.h"

namespace perfsym::core {

/// Makes the records that perf writes to a pipe, for events that `EventSpec` has set up.
class RecordWriter {
 public:
  struct Stamp : Task {
    std::uint64_t time = 0;
    std::uint32_t cpu = 0;
  };
  struct Sample {
    std::size_t event = 0;
    Stamp stamp;
    std::uint64_t period = 0;
    std::uint64_t kernel_address = 0;  ///< 0 if it is in user code.
    const ThreadRegisters* registers = nullptr;
    std::span<const std::uint64_t> interpreted;  ///< As recording/interpreted_code.h has them.
    Bytes stack;
    bool is_stack_cut = false;
  };
  struct System {
    static System own();

    std::string host;
    std::string kernel;
    std::string architecture;
    std::vector<std::string> command_line;
    bool is_live = false;
  };

  /// Before all else. An event's id is its index plus 1.
  void start(std::span<const EventSpec> events, const System& system);
  void add_sample(const Sample& sample);
  void add_comm(const Stamp& stamp, std::string_view name, bool is_exec = false);
  /// PERF_RECORD_FORK or PERF_RECORD_EXIT.
  void add_task(std::uint32_t type, const Stamp& stamp, const Task& parent);
  void add_mapping(const Stamp& stamp, const ListedMapping& mapping, Bytes build_id = {});
  void add_switch(const Stamp& stamp, bool is_out);
  /// After a switch out: that was the recorder's own stop. It is written as a preemption.
  void add_own_stop(const Stamp& stamp);
  /// Stack that no dump has room for. Before the first sample.
  void add_memory(std::uint64_t address, Bytes content);
  void add_loss(std::uint64_t time, std::uint64_t count);
  /// The running kernel and its modules.
  void add_kernel();
  /// The names and executable mappings of a process that was there before the recording. Returns the mappings.
  std::vector<ListedMapping> add_process(std::int32_t pid);
  /// No later record is older than the round before this one.
  void finish_round();

  std::string bytes;

 private:
  /// Starts a record.
  void begin(std::uint32_t type, std::uint16_t misc = 0);
  void add_text(std::string_view text);
  /// With a stamp, it is one of the kernel's, which end in that.
  void end(const Stamp* stamp = nullptr);
  void add_feature(unsigned feature, std::string_view content);
  void add_kernel_mapping(std::uint64_t address, std::uint64_t size, std::uint64_t offset, std::string_view name);

  std::vector<perf_event_attr> events_;
  std::size_t start_ = 0;
};

}  // namespace perfsym::core
