#include "record/capture.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sched.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include <csignal>

#include "base/error.h"
#include "base/input_stream.h"
#include "base/text.h"

namespace perfsym::core {
namespace {

constexpr std::uint64_t kOneSecond = 1'000'000'000;
constexpr std::uint64_t kRoundLength = kOneSecond / 20;
constexpr std::uint64_t kSwitchAllowance = kOneSecond / 20000;
constexpr std::size_t kPeriodOffset = 40;  // in the samples of an EventSpec
constexpr std::int32_t kAnyThread = -1;

EventSpec known_event(std::string_view name) { return EventSpec::named(name).value_or(EventSpec()); }

/// A burst of events fills the buffers faster than a thread gets its turn. This one only ever runs for a moment.
void ask_for_short_waits() {
  struct {
    std::uint32_t size = 48;
    std::uint32_t policy = SCHED_FIFO;
    std::uint64_t flags = 0;
    std::int32_t nice = getpriority(PRIO_PROCESS, 0);
    std::uint32_t priority = 1;
    std::array<std::uint64_t, 3> slice_and_deadlines{};
  } wanted;
  if (syscall(SYS_sched_setattr, 0, &wanted, 0) == 0) return;
  wanted.policy = SCHED_OTHER;
  wanted.priority = 0;
  wanted.slice_and_deadlines[0] = 100'000;
  syscall(SYS_sched_setattr, 0, &wanted, 0);
}

/// The best that this user may have of the events that show the stack of each wait.
std::vector<EventSpec> scheduler_events() {
  if (EventRings::refusal(true) != 0) return {};
  try {
    return {known_event("sched:sched_switch"), known_event("sched:sched_waking")};
  } catch (const Error&) {
    return {known_event("context-switches")};
  }
}

}  // namespace

bool needs_no_perf(const RecorderOptions& options) {
  return options.passed_on.empty() && ThreadRegisters::mask_for(own_machine()) != 0 &&
         std::ranges::all_of(options.events,
                             [](const std::string& name) { return EventSpec::named(name).has_value(); });
}

Capture::Capture(const RecorderOptions& options, Diagnostics& diagnostics)
    : options_(options),
      diagnostics_(diagnostics),
      poller_(epoll_create1(EPOLL_CLOEXEC), ""),
      timer_(timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK), "") {
  // Each thread takes descriptors.
  if (rlimit limit{}; getrlimit(RLIMIT_NOFILE, &limit) == 0) {
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
  }
  ask_for_short_waits();
  sigset_t signals{};
  sigaddset(&signals, SIGCHLD);
  child_signals_ = {signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK), ""};
  watch(child_signals_.descriptor());
  watch(timer_.descriptor());
  choose_events();
  const int refusal = EventRings::refusal(false);
  refusal == 0 ? start_rings() : start_tracing(refusal);
  if (sampler_ && options.is_held) sampler_->reaped[options.pids.front()] = -1;
}

void Capture::choose_events() {
  for (const std::string& name : options_.events.empty() ? std::vector<std::string>{"cpu-clock"} : options_.events) {
    EventSpec& event = events_.emplace_back(known_event(name));
    // A rate would thin a tracepoint out.
    event.attributes.freq = options_.period || event.is_tracepoint() ? 0 : 1;
    event.attributes.sample_period = event.attributes.freq != 0 ? options_.rate : options_.period.value_or(1);
  }
  period_ = options_.period && events_.front().is_clock() ? *options_.period : kOneSecond / options_.rate;
}

void Capture::add_wait_stacks() {
  wait_event_ = events_.size();
  events_.push_back(known_event("context-switches"));
  events_.back().attributes.sample_regs_user = ThreadRegisters::least_mask_for(own_machine());
}

void Capture::describe_process(std::int32_t pid) {
  for (const ListedMapping& mapping : writer.add_process(pid)) {
    if (samples_interpreters_ && interpreted_.note_mapping({pid, pid}, mapping)) sampler_->add_process(pid);
  }
  for (const Task& task : wait_event_ ? threads_of(pid) : std::vector<Task>()) {
    const RecordWriter::Stamp stamp{task, monotonic_time()};
    if (!system_call_of(task)) continue;
    taker_.add_sleeping(*wait_event_, stamp);
    writer.add_switch(stamp, true);
  }
}

void Capture::start_rings() {
  const std::vector<EventSpec> scheduler = options_.wants_waits ? scheduler_events() : std::vector<EventSpec>();
  if (!scheduler.empty()) switch_event_ = events_.size();
  events_.insert(events_.end(), scheduler.begin(), scheduler.end());
  const std::size_t sampled = asked_events_ = events_.size();
  rings_.emplace(events_, options_.wants_waits);
  // Also beside the scheduler's: threads that wait from the start have had no switch, and interpreters have more
  // frames.
  if (options_.wants_waits) add_wait_stacks();
  has_switch_stacks_ = !scheduler.empty();
  RecordWriter::System system = RecordWriter::System::own();
  system.command_line = options_.command_line;
  writer.start(events_, system);
  if (EventRings::refusal(true) == 0) writer.add_kernel();
  samples_interpreters_ = options_.reads_interpreters && events_.front().is_clock() && !options_.takes_machine;
  if (samples_interpreters_)
    sampler_.emplace(ThreadSampler::Options{.period = period_, .marks_stops = options_.wants_waits}, writer,
                     interpreted_);

  if (options_.takes_machine) {
    rings_->follow(-1, false);
    for (const std::int32_t pid : all_processes()) {
      writer.add_process(pid);
      drain();
    }
  } else if (options_.is_held) {
    rings_->follow(options_.pids.front(), true);
    first_thread_ = threads_[options_.pids.front()] = {options_.pids.front(), options_.pids.front()};
    threads_seen_ = 1;
  } else {
    attach_rings();
  }
  for (const int descriptor : rings_->descriptors()) watch(descriptor);
  std::vector<std::string_view> names;
  for (const EventSpec& event : std::span(events_).first(sampled)) names.push_back(event.name);
  description = fmt::format("recording {} with perf_event_open", fmt::join(names, ", "));
}

void Capture::attach_rings() {
  // What a followed thread starts is followed too, and its record says so. What the others start needs another look.
  std::set<std::int32_t> pids;
  for (bool has_more = true; std::exchange(has_more, false);) {
    std::vector<Task> listed;
    for (const std::int32_t pid : with_descendants(options_.pids))
      std::ranges::copy(threads_of(pid), std::back_inserter(listed));
    drain();
    for (const Task& task : listed) {
      if (threads_.contains(task.tid) || !rings_->follow(task.tid, false)) continue;
      first_thread_ = threads_[task.tid] = task;
      ++threads_seen_;
      has_more = true;
      pids.insert(task.pid);
    }
  }
  if (pids.empty()) throw FileError(fmt::format("process {}", options_.pids.front()), ESRCH);
  for (const std::int32_t pid : pids) {
    describe_process(pid);
    drain();
  }
}

void Capture::start_tracing(int refusal) {
  const std::string level(trimmed(read_small_file("/proc/sys/kernel/perf_event_paranoid")));
  const std::string cause = refusal == EACCES
                                ? "kernel.perf_event_paranoid is " + level
                                : "perf_event_open is refused (" + std::generic_category().message(refusal) + ")";
  if (options_.takes_machine || events_.size() > 1 || !events_.front().is_clock())
    throw Error(
        cause +
        ", so only the CPU time of processes can be recorded; run as root, and in a container with --cap-add PERFMON");
  if (options_.wants_waits) add_wait_stacks();
  events_.front().attributes.context_switch = options_.wants_waits ? 1 : 0;
  RecordWriter::System system = RecordWriter::System::own();
  system.command_line = options_.command_line;
  writer.start(events_, system);
  interpreted_.is_enabled = options_.reads_interpreters;
  sampler_.emplace(ThreadSampler::Options{period_, true, wait_event_}, writer, interpreted_);
  for (const std::int32_t pid : options_.is_held ? options_.pids : with_descendants(options_.pids)) {
    const int error = sampler_->add_process(pid, options_.is_held);
    if (error != 0 && std::ranges::count(options_.pids, pid) > 0)
      throw Error(fmt::format("{}, and {}", cause, why_not_traceable(pid, error)));
    for (const Task& task : options_.is_held ? std::vector<Task>() : threads_of(pid))
      writer.add_comm({task}, task.comm());
  }
  description = "recording CPU time with ptrace, as " + cause;
}

void Capture::watch(int descriptor) {
  // An event whose tasks have gone stays ready for good.
  epoll_event interest{EPOLLIN | EPOLLET, {.fd = descriptor}};
  epoll_ctl(poller_.descriptor(), EPOLL_CTL_ADD, descriptor, &interest);
}

void Capture::set_timer(std::uint64_t period) {
  if (std::exchange(timer_period_, period) == period) return;
  const timespec length{static_cast<time_t>(period / kOneSecond), static_cast<long>(period % kOneSecond)};
  const itimerspec setting{length, length};
  timerfd_settime(timer_.descriptor(), 0, &setting, nullptr);
}

void Capture::observe_task(const Record& record) {
  const TaskRecord task = TaskRecord::read(record);
  changes_.emplace_back(read_sample_id(record).time, [this, task, is_fork = record.type == PERF_RECORD_FORK] {
    if (!is_fork) {
      threads_.erase(task.tid);
      if (task.pid == task.tid && threads_of(task.pid).empty()) interpreted_.forget(task.pid);
      return;
    }
    threads_[task.tid] = {task.pid, task.tid};
    ++threads_seen_;
    if (!samples_interpreters_) return;
    if (task.pid == task.parent_pid) return sampler_->add_thread({task.pid, task.tid});
    if (interpreted_.note_fork(task.parent_pid, task.pid)) sampler_->add_process(task.pid);
  });
}

bool Capture::observe(const Record& record) {
  const SampleId id = read_sample_id(record);
  const Task task{id.pid, id.tid};
  if (record.type == PERF_RECORD_SAMPLE) {
    last_activity = id.time;
    if (record.event->index == switch_event_) switch_debt_ += kSwitchAllowance;
    if (record.event->index != 0) return true;
    if (sampler_ && sampler_->takes_over(id.tid)) return false;
    accounted_ += load<std::uint64_t>(&record.body[kPeriodOffset]);
  } else if (record.type == PERF_RECORD_LOST) {
    accounted_ += read_lost_count(record) * period_;
  } else if (record.type == PERF_RECORD_FORK || record.type == PERF_RECORD_EXIT) {
    observe_task(record);
  } else if (record.type == PERF_RECORD_SWITCH && (!has_switch_stacks_ || interpreted_.is_interpreter(id.pid))) {
    const SwitchRecord change = SwitchRecord::read(record);
    changes_.emplace_back(id.time,
                          [this, stamp = RecordWriter::Stamp{task, id.time - 1, static_cast<std::uint32_t>(id.cpu)},
                           sleeps = change.is_out && !change.is_preempted] {
                            fresh_waits_[stamp.tid] = stamp;
                            if (!sleeps) fresh_waits_.erase(stamp.tid);
                          });
  } else if (record.type == PERF_RECORD_COMM && CommRecord::read(record).is_exec) {
    changes_.emplace_back(id.time, [this, task] {
      threads_[task.pid] = task;
      interpreted_.forget(task.pid);
      if (sampler_) sampler_->remove_process(task.pid);
    });
  } else if (record.type == PERF_RECORD_MMAP2 && samples_interpreters_) {
    const MmapRecord mmap = MmapRecord::read(record);
    changes_.emplace_back(
        id.time,
        [this, task,
         mapping = ListedMapping{
             .start = mmap.start, .offset = mmap.offset, .inode = mmap.inode, .path = std::string(mmap.path)}] {
          if (interpreted_.note_mapping(task, mapping)) sampler_->add_process(task.pid);
        });
  }
  return true;
}

void Capture::drain() {
  rings_->drain(writer.bytes, [this](const Record& record) { return observe(record); });
  std::ranges::stable_sort(changes_, {}, &decltype(changes_)::value_type::first);
  for (const auto& [time, apply] : std::exchange(changes_, {})) apply();
  for (const auto& [tid, stamp] : std::exchange(fresh_waits_, {})) taker_.add_sleeping(wait_event_.value_or(0), stamp);
}

/// A stack for each switch takes some microseconds, which a busy server cannot spare. Past an allowance, only the waits
/// that last until the next look get one.
void Capture::ration_switches(std::uint64_t now) {
  switch_debt_ -= std::min(switch_debt_, now - std::exchange(last_rationing_, now));
  const bool affords_them = switch_debt_ < (has_switch_stacks_ ? kOneSecond : 3 * kOneSecond / 4);
  if (!switch_event_ || std::exchange(has_switch_stacks_, affords_them) == affords_them) return;
  rings_->turn(*switch_event_, asked_events_, affords_them);
  diagnostics_.warn(
      "threads switched more than 20,000 times a second, so some waits have no waker, and some of those under a "
      "millisecond no stack");
}

/// The clock counts all of the threads' time, also where it may take no sample.
void Capture::account_for_gap() {
  if (!events_.front().is_clock() || options_.takes_machine || events_.front().attributes.exclude_user != 0) return;
  const std::uint64_t counted = rings_->count();
  drain();
  // Each running thread has a part of a period that is still to be sampled.
  const std::uint64_t known = accounted_ + 2 * period_ * (threads_.size() + 1);
  if (counted <= known + counted / 100) return;
  accounted_ += counted - known;
  const Task owner = threads_seen_ == 1 ? first_thread_ : Task{kAnyThread, kAnyThread};
  const RecordWriter::Stamp stamp{owner, monotonic_time()};
  if (threads_seen_ > 1) writer.add_comm(stamp, "[any thread]");
  const bool hides_kernel = events_.front().attributes.exclude_kernel != 0;
  writer.add_sample({0, stamp, counted - known, hides_kernel ? kInKernel : kUnsampled});
}

/// The kernel's clock would only interrupt the threads that the sampler has a second time.
void Capture::follow_sampler(std::uint64_t now) {
  const std::uint64_t sampled = std::exchange(sampler_->sampled_time, 0);
  if (sampled > 0) last_activity = now;
  if (is_clock_on_) accounted_ += sampled;
  const bool needs_clock = sampler_->empty() || sampler_->size() < threads_.size();
  if (rings_ && std::exchange(is_clock_on_, needs_clock) != needs_clock) rings_->turn(0, 1, needs_clock);
}

bool Capture::step() {
  const bool has_threads = sampler_ && !sampler_->empty();
  set_timer(has_threads || (wait_event_ && !has_switch_stacks_) ? std::min(period_, kRoundLength) : kRoundLength / 4);
  std::array<epoll_event, 8> ready{};
  const int count = epoll_wait(poller_.descriptor(), ready.data(), ready.size(), -1);
  bool has_records = false;
  for (const epoll_event& event : std::span(ready).first(std::max(count, 0))) {
    std::array<signalfd_siginfo, 2> unused{};
    if (event.data.fd != timer_.descriptor() && event.data.fd != child_signals_.descriptor()) {
      has_records = true;
    } else if (read(event.data.fd, unused.data(), sizeof(unused)) > 0 && event.data.fd == timer_.descriptor()) {
      if (rings_) drain();
      if (sampler_) sampler_->interrupt_running();
    } else if (sampler_) {
      sampler_->handle_stops();
    }
  }
  const std::uint64_t now = monotonic_time();
  if (sampler_) follow_sampler(now);
  const bool is_due = now - last_round_ >= kRoundLength;
  has_round_ = has_records || is_due;
  if (!has_round_) return true;
  if (rings_) drain();
  ration_switches(now);
  if (is_due) last_round_ = now;
  if (is_due && rings_ && ++rounds_ % 4 == 0) account_for_gap();

  writer.finish_round();
  return rings_ ? !rings_->has_ended() : !sampler_->empty();
}

void Capture::finish() {
  if (sampler_) sampler_->finish();
  if (sampler_ && !sampler_->refusal.empty())
    diagnostics_.warn((rings_ ? "Python's frames are missing, as " : "") + sampler_->refusal);
  // Waits that are still open last until here.
  writer.add_comm({{kAnyThread, kAnyThread}, monotonic_time()}, "[any thread]");
  if (!rings_) return;
  rings_->stop();
  drain();
  account_for_gap();
}

std::set<std::int32_t> Capture::survivors() const {
  if (options_.takes_machine) return {};
  std::set<std::int32_t> pids = rings_ ? std::set<std::int32_t>() : sampler_->processes();
  for (const auto& [tid, task] : threads_) pids.insert(task.pid);
  return pids;
}

std::optional<int> Capture::taken_status() const {
  const bool is_taken = sampler_ && !sampler_->reaped.empty() && sampler_->reaped.begin()->second != -1;
  return is_taken ? std::optional(sampler_->reaped.begin()->second) : std::nullopt;
}

}  // namespace perfsym::core
