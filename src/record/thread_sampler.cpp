#include "record/thread_sampler.h"

#include <sys/mman.h>
#include <sys/ptrace.h>
#include <unistd.h>

#include "base/one_of.h"
#include "base/text.h"

namespace perfsym::core {
namespace {

constexpr int kFollowsAll =
    PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACEEXEC | PTRACE_O_TRACEEXIT;

/// How long it has run, and how long it has waited for a CPU. None under a kernel that does not say it, as gVisor's.
std::optional<std::pair<std::uint64_t, std::uint64_t>> times_in(ProcFile& times) {
  std::string_view text = times.read();
  const auto running = parse_decimal(take_word(text));
  return running ? std::optional(std::pair(*running, parse_decimal(take_word(text)).value_or(0))) : std::nullopt;
}

std::optional<std::uint64_t> cpu_time_in(ProcFile& times) {
  const auto both = times_in(times);
  return both ? std::optional(both->first) : std::nullopt;
}

}  // namespace

ThreadSampler::Thread& ThreadSampler::start_thread(const Task& task, bool is_new) {
  Thread& thread = threads_[task.tid] = {task, ProcFile(task.path("stat")), ProcFile(task.path("schedstat")),
                                         task.inner_tid(), task.comm()};
  if (!is_new) thread.paid = cpu_time_in(thread.times).value_or(0);
  return thread;
}

void ThreadSampler::add_thread(const Task& task) {
  const auto is_sibling = [&](const auto& entry) { return entry.second.task.pid == task.pid; };
  if (!threads_.contains(task.tid) && std::ranges::any_of(threads_, is_sibling)) start_thread(task, true);
}

int ThreadSampler::add_process(std::int32_t pid, bool is_held) {
  int error = ESRCH;
  // A thread that is not yet attached may start another.
  for (std::size_t known = SIZE_MAX; std::exchange(known, threads_.size()) != threads_.size();) {
    for (const Task& task : threads_of(pid)) {
      if (threads_.contains(task.tid)) continue;
      // Asking for its memory takes the same rights, and disturbs nothing.
      const int failure = options_.is_alone                               ? seize_thread(task.tid, kFollowsAll)
                          : ProcFile(task.path("syscall")).read().empty() ? EPERM
                                                                          : 0;
      if (error != 0) error = failure;
      if (failure == 0) start_thread(task, false).is_held = is_held;
    }
  }
  if (error == EPERM && !threads_of(pid).empty()) refusal = why_not_traceable(pid, error);
  return error;
}

void ThreadSampler::remove_process(std::int32_t pid) {
  std::erase_if(threads_, [&](const auto& entry) { return entry.second.task.pid == pid; });
  code_.erase(pid);
}

bool ThreadSampler::takes_over(std::int32_t tid) {
  const auto found = threads_.find(tid);
  if (found != threads_.end()) found->second.pause = found->second.pause_left = 0;
  return found != threads_.end();
}

std::set<std::int32_t> ThreadSampler::processes() const {
  std::set<std::int32_t> pids;
  for (const auto& [tid, thread] : threads_) pids.insert(thread.task.pid);
  return pids;
}

void ThreadSampler::note_state(Thread& thread, bool is_running) {
  if (!options_.wait_event || std::exchange(thread.is_running, is_running) == is_running) return;
  const RecordWriter::Stamp stamp{thread.task, monotonic_time()};
  if (!is_running) {
    update_code(stamp, 0);
    taker_.add_sleeping(*options_.wait_event, stamp);
  }
  writer_.add_switch(stamp, !is_running);
}

void ThreadSampler::look_at(Thread& thread) {
  const unsigned longest_pause = options_.wait_event ? 4 : std::min<unsigned>(32, threads_.size() / 4);
  const std::string_view stat = thread.stat.read();
  const std::size_t name_end = stat.rfind(") ");
  if (name_end == std::string_view::npos || stat[name_end + 2] == 'Z') {
    if (!options_.is_alone) threads_.erase(thread.task.tid);
    return;
  }
  const std::string_view comm = stat.substr(0, name_end).substr(stat.find('(') + 1);
  if (options_.is_alone && comm != thread.comm) writer_.add_comm({thread.task, monotonic_time()}, thread.comm = comm);
  const char state = stat[name_end + 2];
  if (state != 't') note_state(thread, state == 'R');
  if (state == 'R') {
    thread.pause = 0;
    const auto times = thread.makes_calls ? times_in(thread.times) : std::nullopt;
    thread.queued = times ? times->second : UINT64_MAX;
    const int error = options_.is_alone ? 0 : seize_thread(thread.task.tid);
    thread.is_interrupted = error == 0 && interrupt_thread(thread.task.tid) == 0;
    if (error == 0) return;
    // The kernel's clock takes it back.
    if (error != ESRCH && is_one_of(thread.task.state(), 'R', 'S')) refusal = why_not_traceable(thread.task.pid, error);
    threads_.erase(thread.task.tid);
    return;
  }
  thread.makes_calls = true;
  const std::optional<std::uint64_t> time = cpu_time_in(thread.times);
  const bool was_idle = time && std::exchange(thread.seen, *time) == *time;
  thread.pause_left = thread.pause = was_idle ? std::min(2 * thread.pause + 1, longest_pause) : 0;
}

void ThreadSampler::interrupt_running() {
  last_look_ = monotonic_time();
  for (auto entry = threads_.begin(); entry != threads_.end();) {
    Thread& thread = (entry++)->second;
    if (thread.pause_left > 0) {
      --thread.pause_left;
    } else if (!thread.is_interrupted && !thread.is_held) {
      look_at(thread);
    }
  }
}

/// No record says when code is mapped, but the size of what is not data shows it.
void ThreadSampler::update_code(const RecordWriter::Stamp& stamp, std::uint64_t address) {
  constexpr std::uint64_t kLongestTrust = 250'000'000;
  Code& code = code_[stamp.pid];
  if (code.sizes.read().empty()) code.sizes = ProcFile(stamp.path("statm"));
  const std::vector<std::string_view> sizes = split(code.sizes.read(), ' ');
  const std::uint64_t size =
      sizes.size() < 6 ? 0 : parse_decimal(sizes[0]).value_or(0) - parse_decimal(sizes[5]).value_or(0);
  const auto holds_it = [&](const ListedMapping& mapping) { return address >= mapping.start && address < mapping.end; };
  if (std::exchange(code.size, size) == size && stamp.time - code.listed_at < kLongestTrust &&
      (address == 0 || std::ranges::any_of(code.mappings, holds_it)))
    return;
  code.listed_at = stamp.time;
  const std::vector<ListedMapping> before = std::exchange(code.mappings, mappings_of(stamp));
  std::erase_if(code.mappings, [](const ListedMapping& mapping) { return (mapping.protection & PROT_EXEC) == 0; });
  for (const ListedMapping& mapping : code.mappings) {
    if (const auto old = std::ranges::lower_bound(before, mapping.start, {}, &ListedMapping::start);
        old != before.end() && *old == mapping)
      continue;
    writer_.add_mapping(stamp, mapping);
    interpreted_.note_mapping(stamp, mapping);
  }
}

void ThreadSampler::take_sample(Thread& thread, const TraceStop& stop) {
  const auto [time, queued] = times_in(thread.times).value_or(std::pair(thread.paid + options_.period, 0));
  // It may only have waited for a CPU.
  const std::optional<ThreadRegisters> registers =
      time < thread.paid + options_.period / 2 ? std::nullopt : stop.registers();
  if (!registers) return;
  const RecordWriter::Stamp stamp{thread.task, monotonic_time()};
  thread.makes_calls = registers->system_call.has_value();
  // Threads mostly queue for a CPU as a call ends. Were they sampled there, their work would count as that call's.
  if (thread.makes_calls && queued > thread.queued && queued - thread.queued > stamp.time - last_look_) return;
  if (options_.is_alone) update_code(stamp, registers->instruction_pointer);
  sampled_time += time - thread.paid;
  taker_.add({0, stamp, time - std::exchange(thread.paid, time), registers->system_call ? kInKernel : 0, &*registers},
             thread.inner_tid);
}

/// A new task's first stop may come before its parent's, so it goes by what /proc says.
ThreadSampler::Thread& ThreadSampler::adopt(std::int32_t tid) {
  const auto id = [&](std::string_view key) {
    return static_cast<std::int32_t>(parse_decimal(Task{tid, tid}.status(key)).value_or(tid));
  };
  Thread& thread = start_thread({id("Tgid"), tid}, true);
  const std::int32_t parent = thread.task.pid == tid ? id("PPid") : thread.task.pid;
  const RecordWriter::Stamp stamp{thread.task, monotonic_time()};
  writer_.add_task(PERF_RECORD_FORK, stamp, {parent, parent});
  writer_.add_comm(stamp, thread.comm);
  if (options_.wait_event) writer_.add_switch(stamp, false);
  return thread;
}

void ThreadSampler::end_thread(std::int32_t tid) {
  const auto entry = threads_.extract(tid);
  if (!entry || !options_.is_alone) return;
  const Task task = entry.mapped().task;
  writer_.add_task(PERF_RECORD_EXIT, {task, monotonic_time()}, task);
  if (processes().contains(task.pid)) return;
  code_.erase(task.pid);
  interpreted_.forget(task.pid);
}

void ThreadSampler::handle(const TraceStop& stop) {
  if (stop.has_ended()) {
    if (reaped.contains(stop.tid)) reaped[stop.tid] = stop.status;
    return end_thread(stop.tid);
  }
  const auto found = threads_.find(stop.tid);
  if (found == threads_.end() && !options_.is_alone) return stop.resume(true);
  if (stop.event() == PTRACE_EVENT_EXEC) {
    // Whichever thread has called it is now the main one, and the only one.
    unsigned long former = 0;
    ptrace(PTRACE_GETEVENTMSG, stop.tid, 0, &former);
    const std::uint64_t paid =
        threads_.contains(static_cast<std::int32_t>(former)) ? threads_[static_cast<std::int32_t>(former)].paid : 0;
    remove_process(stop.tid);
    interpreted_.forget(stop.tid);
    Thread& thread = start_thread({stop.tid, stop.tid}, true);
    thread.paid = paid;
    writer_.add_comm({thread.task, monotonic_time()}, thread.comm, true);
    return stop.resume(false);
  }
  Thread& thread = found == threads_.end() ? adopt(stop.tid) : found->second;
  if (stop.event() == PTRACE_EVENT_EXIT) {
    const std::uint64_t rest = cpu_time_in(thread.times).value_or(thread.paid) - thread.paid;
    if (rest > 0 && !thread.is_held) writer_.add_sample({0, {thread.task, monotonic_time()}, rest, kUnsampled});
    end_thread(stop.tid);
    // Untraced, it can be waited for as usual.
    return stop.resume(true);
  }
  if (options_.marks_stops && thread.is_interrupted) {
    stop.wait_until_switched_out();
    writer_.add_own_stop({thread.task, monotonic_time()});
  }
  if (std::exchange(thread.is_interrupted, false)) take_sample(thread, stop);
  stop.resume(!options_.is_alone);
}

void ThreadSampler::handle_stops() {
  while (const std::optional<TraceStop> stop = TraceStop::next()) handle(*stop);
}

void ThreadSampler::finish() {
  constexpr int kMostTries = 100;
  for (int tries = 0;
       tries < kMostTries && std::ranges::any_of(
                                 threads_, [](const auto& entry) { return entry.second.is_interrupted; });
       ++tries) {
    usleep(1000);
    handle_stops();
  }
}

}  // namespace perfsym::core
