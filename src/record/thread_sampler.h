#pragma once

#include "record/ptrace.h"
#include "record/stack_taker.h"

namespace perfsym::core {

/// Samples threads by their CPU time, with ptrace. Only the thread that has made it may use it.
class ThreadSampler {
 public:
  struct Options {
    std::uint64_t period = 0;
    /// It stays attached, and records tasks and mappings too. Otherwise it attaches only for the moment of each sample.
    bool is_alone = false;
    std::optional<std::size_t> wait_event;  ///< With one, it also records when threads stop and start to run.
    bool marks_stops = false;               ///< The kernel records switches, which would count these stops as sleep.
  };

  ThreadSampler(Options options, RecordWriter& writer, InterpretedStacks& interpreted)
      : options_(options), writer_(writer), interpreted_(interpreted), taker_(writer, interpreted) {}

  /// With all its threads. One that `is_held` is yet to call exec. Returns an errno, or 0.
  int add_process(std::int32_t pid, bool is_held = false);
  void add_thread(const Task& task);
  void remove_process(std::int32_t pid);
  /// Whether it samples that thread, which is known to be busy.
  bool takes_over(std::int32_t tid);

  /// Once in each period: stops the threads that are running.
  void interrupt_running();
  /// Takes the samples of those that have stopped, and lets them go on.
  void handle_stops();
  /// Waits a moment for the stops that are still to come.
  void finish();

  [[nodiscard]] bool empty() const { return threads_.empty(); }
  [[nodiscard]] std::size_t size() const { return threads_.size(); }
  [[nodiscard]] std::set<std::int32_t> processes() const;

  std::uint64_t sampled_time = 0;
  std::string refusal;                 ///< Why a process could not be traced, or "".
  std::map<std::int32_t, int> reaped;  ///< The statuses of this process's own children, which it may have taken.

 private:
  struct Thread {
    Task task;
    ProcFile stat;
    ProcFile times;
    std::int32_t inner_tid = 0;
    std::string comm;
    std::uint64_t paid = 0;  ///< The CPU time that samples stand for.
    std::uint64_t seen = 0;
    std::uint64_t queued = UINT64_MAX;  ///< Its time in run queues, as it was interrupted.
    bool makes_calls = true;
    unsigned pause = 0;  ///< In periods. An idle thread is looked at less and less often.
    unsigned pause_left = 0;
    bool is_interrupted = false;
    bool is_running = true;
    bool is_held = false;
  };
  struct Code {
    ProcFile sizes;
    std::uint64_t size = 0;
    std::uint64_t listed_at = 0;
    std::vector<ListedMapping> mappings;
  };

  Thread& start_thread(const Task& task, bool is_new);
  Thread& adopt(std::int32_t tid);
  void look_at(Thread& thread);
  void note_state(Thread& thread, bool is_running);
  void handle(const TraceStop& stop);
  void take_sample(Thread& thread, const TraceStop& stop);
  void update_code(const RecordWriter::Stamp& stamp, std::uint64_t address);
  void end_thread(std::int32_t tid);

  Options options_;
  RecordWriter& writer_;
  InterpretedStacks& interpreted_;
  StackTaker taker_;
  std::uint64_t last_look_ = 0;
  std::map<std::int32_t, Thread> threads_;
  std::map<std::int32_t, Code> code_;  ///< By process.
};

}  // namespace perfsym::core
