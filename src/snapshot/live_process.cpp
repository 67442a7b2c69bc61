#include <fmt/format.h>

#include <future>
#include <thread>

#include "base/error.h"
#include "base/text.h"
#include "record/ptrace.h"
#include "snapshot/snapshot_writer.h"

namespace perfsym::core {
namespace {

/// Stops all that it can, calls `meanwhile`, and lets them go. When the calling thread ends, the kernel also lets go of
/// those that have not stopped in time.
void while_stopped(Snapshot& snapshot, const std::function<void()>& meanwhile) {
  constexpr std::uint64_t kLongestWait = 100'000'000;
  std::map<std::int32_t, Snapshot::Thread*> awaited;
  int refusal = 0;
  for (Snapshot::Thread& thread : snapshot.threads) {
    if (thread.state == 'D') continue;
    const int error = seize_thread(thread.tid);
    if (error == 0) awaited[thread.tid] = &thread;
    if (error != 0 && error != ESRCH) refusal = error;
  }
  if (awaited.empty() && refusal != 0) throw Error(why_not_traceable(snapshot.pid, refusal));
  const std::uint64_t start = monotonic_time();
  for (const auto& [tid, thread] : awaited) interrupt_thread(tid);
  std::vector<TraceStop> stops;
  while (!awaited.empty() && monotonic_time() - start < kLongestWait) {
    std::erase_if(awaited, [&](const auto& entry) {
      const std::optional<TraceStop> stop = TraceStop::next(entry.first);
      if (stop && !stop->has_ended()) entry.second->registers = stops.emplace_back(*stop).registers();
      return stop.has_value();
    });
    if (!awaited.empty()) std::this_thread::yield();
  }
  meanwhile();
  for (const TraceStop& stop : stops) stop.resume(true);
  snapshot.stopped_for = monotonic_time() - start;
}

}  // namespace

Snapshot Snapshot::of_process(std::int32_t pid) {
  Snapshot snapshot{static_cast<std::int32_t>(parse_decimal(Task{pid, pid}.status("Tgid")).value_or(pid))};
  const std::vector<Task> tasks = threads_of(snapshot.pid);
  if (tasks.empty()) throw FileError(fmt::format("process {}", pid), ESRCH);
  const bool is_in_container = tasks.front().inner_tid() != tasks.front().tid;
  for (const Task& task : tasks)
    snapshot.threads.push_back({.tid = task.tid,
                                .comm = task.comm(),
                                .state = task.state(),
                                .call = system_call_of(task),
                                .inner_tid = is_in_container ? task.inner_tid() : task.tid});
  const ProcessMemory memory(tasks.front().tid);
  SnapshotWriter writer(snapshot, memory, own_machine(), RecordWriter::System::own(), mappings_of(tasks.front()));
  std::async(std::launch::async, [&] { while_stopped(snapshot, [&] { writer.copy_stacks(); }); }).get();
  writer.finish();
  return snapshot;
}

}  // namespace perfsym::core
