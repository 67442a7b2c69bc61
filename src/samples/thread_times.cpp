#include <map>

#include "base/error.h"
#include "recording/unaddressed_code.h"
#include "samples/recording_end.h"
#include "samples/scheduler_events.h"
#include "samples/timing.h"

namespace perfsym::core {
namespace {

using Role = SchedulerEvents::Role;

bool is_only_drawn(Timing timing) { return is_one_of(timing, Timing::states, Timing::wakers); }

class ThreadTimes final : public Transform {
 public:
  ThreadTimes(Timing timing, SchedulerEvents events, const Event& event, SampleFilter& filter,
              SampleFilter::Interval& span, std::function<std::uint64_t(std::uint64_t)> find_end)
      : find_end_(std::move(find_end)),
        timing_(timing),
        events_(std::move(events)),
        event_(event),
        filter_(filter),
        span_(span),
        sees_switches_(events_.has_switch_records || events_.has(Role::leaving)) {}

  void add(const PendingSample& sample) override {
    const Event& event = sample.job.made != nullptr ? *sample.job.made->event : *sample.job.record.event;
    if (event.index >= events_.meanings.size()) return;
    const SchedulerEvents::Meaning& meaning = events_.meanings[event.index];
    if (!sees_switches_) return add_summed(sample, meaning.role);
    if (sample.job.made != nullptr || meaning.role == Role::whole_wait) return;
    note_time(sample.id);
    if (meaning.role == Role::waking) on_waking(sample, meaning);
    if (meaning.role == Role::leaving) on_leaving(sample, meaning);
    if (meaning.role == Role::cpu_time && sample.id.tid > 0) on_cpu_sample(sample);
  }

  [[nodiscard]] bool wants_records() const override { return sees_switches_; }
  void add_record(const PendingSample& pending) override {
    const Record& record = pending.job.record;
    if (!sees_switches_) return;
    if (record.type == PERF_RECORD_LOST) on_loss(pending.id);
    note_time(pending.id);
    if (record.type == PERF_RECORD_COMM) on_comm(pending, CommRecord::read(record));
    if (record.type == PERF_RECORD_FORK || record.type == PERF_RECORD_EXIT) on_task(pending, TaskRecord::read(record));
    if ((record.type != PERF_RECORD_SWITCH && record.type != PERF_RECORD_SWITCH_CPU_WIDE) || pending.id.tid <= 0)
      return;
    const SwitchRecord change = SwitchRecord::read(record);
    Thread* thread = thread_of(pending);
    if (thread == nullptr) return;
    if (!change.is_out) return come_back(*thread, pending.id, true);
    const bool is_own_stop = events_.is_own && change.is_preempted && is_waiting(thread->state) && !thread->is_unseen;
    if (!is_own_stop) leave(*thread, pending.id, change.is_preempted ? ThreadState::runnable : ThreadState::sleeping);
    if (!events_.is_own || !change.is_preempted) return;
    thread->state = ThreadState::runnable;
    thread->is_stopped_to_sample |= is_own_stop;
    // The kernel's own stack of such a thread lacks its interpreter's frames.
    if (thread->ran_on && (thread->is_stopped_to_sample || !thread->left_on)) thread->left_on = thread->ran_on;
  }

  void finish() override {
    if (std::ranges::any_of(
            threads_, [](const auto& entry) { return is_waiting(entry.second.state) && !entry.second.is_unseen; }))
      span_.last = find_end_(span_.last);
    for (auto& [tid, thread] : threads_) {
      // perf names the command that times a recording of others, though it does not record it.
      if (thread.is_unseen && (!events_.follows_whole_processes || (thread.view && thread.view->comm == "perf-exec")))
        continue;
      if (thread.is_unseen) thread.without_frames = StackEnd::never_ran;
      end_stretch(thread, span_.last);
    }
  }

 private:
  struct Thread {
    SampleId id;
    ViewRef view;
    ThreadState state = ThreadState::sleeping;  ///< `none` after its end.
    std::uint64_t since = 0;                    ///< 0 is the start of the recording.
    bool is_unseen = true;
    StackEnd without_frames = StackEnd::before_recording;
    std::optional<HeldSample> left_on;
    ThreadState announced = ThreadState::none;  ///< By that sample, for the switch that follows it.
    std::optional<HeldSample> ran_on;
    std::uint64_t vouched = UINT64_MAX;  ///< How much more running that sample can stand for.
    std::uint64_t woken = 0;
    std::optional<HeldSample> waker;
    ThreadState waker_state = ThreadState::waker;
    bool is_stopped_to_sample = false;
    bool is_woken_early = false;  ///< Before it had left the CPU, so perhaps for a sleep that it then did not take.
  };

  void note_time(const SampleId& id) {
    if (id.time == 0) return;
    span_ = {std::min(span_.first, id.time), std::max(span_.last, id.time)};
    if (!filter_.time_ranges.empty()) filter_.start_at(id.time);
    last_on_cpu_[id.cpu] = id.time;
  }

  /// Null once it has ended.
  Thread* thread_of(const PendingSample& pending) {
    Thread& thread = threads_[pending.id.tid];
    if (thread.state == ThreadState::none) return nullptr;
    if (thread.view != *pending.view) thread.view = *pending.view;
    if (thread.is_unseen) thread.id = pending.id;
    return &thread;
  }

  static void begin(Thread& thread, ThreadState state, const SampleId& id) {
    thread.id = id;
    thread.state = state;
    thread.since = id.time;
    thread.is_unseen = false;
    thread.without_frames = StackEnd::no_stack_recorded;
    thread.woken = 0;
    thread.waker.reset();
    thread.is_woken_early = false;
  }

  static void mark_gap(Thread& thread) {
    thread.state = ThreadState::unknown;
    thread.without_frames = StackEnd::lost_records;
  }

  /// A record shows the thread on a CPU. If that is no switch in, it has been there for some time.
  void come_back(Thread& thread, const SampleId& id, bool is_switch) {
    if (thread.state == ThreadState::running && !is_switch) return;
    if (thread.is_unseen && !is_switch) {
      thread.state = ThreadState::running;
      thread.is_unseen = false;
      thread.without_frames = StackEnd::no_stack_recorded;
      return;
    }
    if (thread.state == ThreadState::running) mark_gap(thread);
    end_stretch(thread, id.time);
    begin(thread, ThreadState::running, id);
    thread.left_on.reset();
    thread.announced = ThreadState::none;
  }

  void leave(Thread& thread, const SampleId& id, ThreadState state) {
    // A second switch out in a row shows that the switch in is lost.
    if (events_.has_switch_records && is_waiting(thread.state) && !thread.is_unseen) mark_gap(thread);
    come_back(thread, id, false);
    end_stretch(thread, id.time);
    if (thread.announced == ThreadState::none) thread.left_on.reset();
    constexpr std::uint64_t kLongestWayOut = 200'000;
    const bool was_woken =
        thread.is_woken_early && id.time - thread.woken < kLongestWayOut && state == ThreadState::sleeping;
    std::optional<HeldSample> waker = std::move(thread.waker);
    begin(thread, state == ThreadState::sleeping && thread.announced == ThreadState::disk ? ThreadState::disk : state,
          id);
    thread.announced = ThreadState::none;
    if (was_woken)
      std::tie(thread.woken, thread.waker, thread.is_woken_early) = std::tuple(id.time, std::move(waker), true);
  }

  void on_leaving(const PendingSample& sample, const SchedulerEvents::Meaning& meaning) {
    const Bytes payload = meaning.state ? read_sample(sample.job.record).raw : Bytes();
    const std::endian order = sample.job.record.order;
    const ThreadState state =
        meaning.state ? state_after_switch(meaning.state->in(payload, order)) : ThreadState::sleeping;
    if (Thread* thread = sample.id.tid > 0 ? thread_of(sample) : nullptr) {
      // Payloads have the kernel's own ids, and samples those of the recorder's namespace.
      if (meaning.state && meaning.thread) by_kernel_id_[meaning.thread->in(payload, order)] = sample.id.tid;
      if (events_.has_switch_records && is_waiting(thread->state) && !thread->is_unseen) mark_gap(*thread);
      come_back(*thread, sample.id, false);
      thread->left_on.emplace(sample);
      thread->announced = state;
      if (!events_.has_switch_records) leave(*thread, sample.id, state);
    }
    if (events_.has_switch_records || !meaning.state || !meaning.next_thread) return;
    if (Thread* coming = thread_with_kernel_id(meaning.next_thread->in(payload, order));
        coming != nullptr && coming->state != ThreadState::running)
      come_back(*coming, {coming->id.pid, coming->id.tid, sample.id.cpu, sample.id.time}, true);
  }

  Thread* thread_with_kernel_id(std::uint64_t id) {
    const auto known = by_kernel_id_.find(id);
    const bool ids_are_equal = by_kernel_id_.empty() || by_kernel_id_.begin()->first ==
                                                            static_cast<std::uint64_t>(by_kernel_id_.begin()->second);
    if (known == by_kernel_id_.end() && !ids_are_equal) return nullptr;
    const auto found = threads_.find(known == by_kernel_id_.end() ? static_cast<std::int32_t>(id) : known->second);
    return found == threads_.end() || found->second.state == ThreadState::none ? nullptr : &found->second;
  }

  void on_waking(const PendingSample& sample, const SchedulerEvents::Meaning& meaning) {
    constexpr std::uint64_t kInInterrupt = 0x18;
    const Bytes payload = read_sample(sample.job.record).raw;
    const std::endian order = sample.job.record.order;
    Thread* thread = thread_with_kernel_id(meaning.thread->in(payload, order));
    if (thread == nullptr || (thread->woken != 0 && !thread->is_woken_early) ||
        !is_one_of(thread->state, ThreadState::sleeping, ThreadState::disk, ThreadState::running))
      return;
    thread->woken = sample.id.time;
    thread->is_woken_early = thread->state == ThreadState::running;
    if (timing_ != Timing::waits && !is_only_drawn(timing_)) return;
    thread->waker.emplace(sample);
    thread->waker_state = meaning.flags && (meaning.flags->in(payload, order) & kInInterrupt) != 0
                              ? ThreadState::interrupt
                              : ThreadState::waker;
  }

  /// Running goes to the thread's last sample, which is as fair as the next one and needs no waiting.
  void on_cpu_sample(const PendingSample& sample) {
    Thread* thread = thread_of(sample);
    if (thread == nullptr) return;
    const Sample fields = read_sample(sample.job.record);
    const bool is_out = events_.has_switch_records && is_waiting(thread->state) && !thread->is_unseen;
    const bool is_stopped = is_out && thread->is_stopped_to_sample;
    // The kernel may sample a thread between recording its switch out and making it.
    if (is_out && !is_stopped) return;
    if (!is_stopped) come_back(*thread, sample.id, false);
    // For the waits that it has caused.
    if (timing_ == Timing::waits && events_.has(Role::waking) && sample.job.event().counts_time())
      pass_on(sample, ThreadState::running, sample.id.time, fields.period);
    // What the clock has counted beyond its samples has no moment of its own.
    const bool is_leftover = is_one_of(fields.ip, kInKernel, kUnsampled) && !fields.user_registers.is_present() &&
                             fields.call_chain.size() <= 2;
    if (is_leftover || (timing_ != Timing::wall && !events_.is_own)) return;
    // Time in the kernel that the user may not sample must not go to the last line that was sampled.
    const std::uint64_t vouched = events_.is_own ? 2 * fields.period : UINT64_MAX;
    if (is_stopped) {
      thread->left_on.emplace(sample);
    } else if (timing_ == Timing::wall) {
      if (!thread->ran_on) {
        thread->ran_on.emplace(sample);
        thread->vouched = vouched;
      }
      end_stretch(*thread, sample.id.time);
      begin(*thread, ThreadState::running, sample.id);
    }
    thread->ran_on.emplace(sample);
    thread->vouched = vouched;
  }

  void on_comm(const PendingSample& pending, const CommRecord& comm) {
    PendingSample named = pending;
    named.id.pid = comm.pid;
    named.id.tid = comm.tid;
    Thread* thread = comm.tid > 0 ? thread_of(named) : nullptr;
    if (thread == nullptr || !comm.is_exec || pending.id.time == 0) return;
    come_back(*thread, named.id, false);
    thread->ran_on.reset();
  }

  void on_task(const PendingSample& pending, const TaskRecord& task) {
    if (task.tid <= 0 || task.is_synthesized || pending.id.time == 0) return;
    const SampleId id{task.pid, task.tid, pending.id.cpu, pending.id.time};
    Thread& thread = threads_[task.tid];
    if (pending.job.record.type == PERF_RECORD_FORK) {
      thread = {.view = *pending.view};
      begin(thread, ThreadState::runnable, id);
    } else if (thread.state != ThreadState::none && thread.view) {
      come_back(thread, id, false);
      end_stretch(thread, id.time);
      thread = {.state = ThreadState::none};
    }
  }

  /// Since the last record of that buffer, any thread may have come and gone.
  void on_loss(const SampleId& id) {
    SampleFilter::Interval loss{last_on_cpu_[id.cpu], std::max(id.time, span_.last)};
    for (; !losses_.empty() && losses_.back().last >= loss.first; losses_.pop_back())
      loss.first = std::min(loss.first, losses_.back().first);
    losses_.push_back(loss);
  }

  void end_stretch(Thread& thread, std::uint64_t end) {
    if (!losses_.empty() && losses_.back().last > thread.since && thread.state != ThreadState::none)
      skip_losses(thread, end);
    end_known_stretch(thread, end);
  }

  /// A thread that is not seen after a loss has waited since then, though perhaps in another place.
  void skip_losses(Thread& thread, std::uint64_t end) {
    const std::uint64_t first =
        std::ranges::upper_bound(losses_, thread.since, {}, &SampleFilter::Interval::last)->first;
    const std::uint64_t last = std::min(losses_.back().last, end);
    end_known_stretch(thread, std::min(first, end));
    const ThreadState state = thread.state;
    thread.since = std::max(thread.since, first);
    mark_gap(thread);
    if (!is_waiting(state)) return;
    end_known_stretch(thread, last);
    std::tie(thread.since, thread.state) = std::pair(std::max(thread.since, last), ThreadState::sleeping);
    thread.left_on.reset();
    if (thread.woken < last) std::tie(thread.woken, thread.waker) = std::pair(0, std::nullopt);
  }

  void end_known_stretch(Thread& thread, std::uint64_t end) {
    const std::uint64_t start = std::max(thread.since, span_.first);
    if (thread.state == ThreadState::none || end <= start || !thread.view) return;
    if (thread.state == ThreadState::running || thread.state == ThreadState::unknown) {
      const bool is_gap = thread.state == ThreadState::unknown;
      if (!is_one_of(timing_, Timing::wall, Timing::states) && !is_gap) return;
      const std::uint64_t known = is_gap || !thread.ran_on ? 0 : std::min(end - start, thread.vouched);
      thread.vouched -= known;
      emit(thread, thread.ran_on, thread.state, start, start + known);
      emit(thread, kNoStack, thread.state, start + known, end);
      return;
    }
    const std::uint64_t woken = thread.woken == 0 ? end : std::clamp(thread.woken, start, end);
    if (timing_ == Timing::off_cpu) {
      emit(thread, thread.left_on, thread.state, start, end);
      return;
    }
    // A wait that was over as it began still has its waker.
    const std::uint64_t asleep = std::max(woken, start + 1);
    if (const auto last = emit(thread, thread.left_on, thread.state, start, asleep);
        last && last->last >= woken && thread.waker) {
      const PendingSample waker = thread.waker->get();
      const std::uint64_t length = last->last - last->first;
      if (!is_only_drawn(timing_)) {
        pass_on(waker, thread.waker_state, last->first, end - woken);
      } else if (length >= kBriefStretch && filter_.allows_task(waker.id, waker.job.view->comm)) {
        pass_on(waker, thread.waker_state, last->first, length);
      }
    }
    emit(thread, thread.left_on, ThreadState::runnable, asleep, end);
  }

  /// Returns the last piece that the filter has let through.
  std::optional<SampleFilter::Interval> emit(const Thread& thread, const std::optional<HeldSample>& stack,
                                             ThreadState state, std::uint64_t start, std::uint64_t end) {
    std::optional<SampleFilter::Interval> last;
    if (!filter_.allows_task(thread.id, thread.view->comm) || !filter_.allows(state)) return last;
    const SampleFilter::Interval all;
    for (const SampleFilter::Interval& window :
         filter_.times.empty() ? std::span(&all, 1) : std::span<const SampleFilter::Interval>(filter_.times)) {
      const SampleFilter::Interval piece{std::max(last ? last->last : start, window.first), std::min(end, window.last)};
      if (piece.first >= piece.last) continue;
      last = piece;
      if (timing_ == Timing::wakers) continue;
      const bool is_stall = is_waiting(state) && piece.last - piece.first >= kBriefStretch;
      PendingSample sample = stack && (timing_ != Timing::states || is_stall)
                                 ? stack->get()
                                 : PendingSample::of({{thread.id, &event_}, {}, thread.view});
      sample.job.without_frames = thread.without_frames;
      pass_on(std::move(sample), state, piece.first, piece.last - piece.first);
    }
    return last;
  }

  void pass_on(PendingSample sample, ThreadState state, std::uint64_t start, std::uint64_t length) {
    sample.job.counted = &event_;
    sample.job.state = state;
    sample.job.start = start;
    sample.job.period = length;
    next->add(sample);
  }

  /// perf's BPF gives whole waits, and then running is what the clock has sampled.
  void add_summed(const PendingSample& sample, Role role) {
    const bool is_running = role == Role::cpu_time && timing_ == Timing::wall && sample.job.event().counts_time();
    const ThreadState state = is_running ? ThreadState::running : ThreadState::sleeping;
    if (role == Role::cpu_time) note_time(sample.id);
    if ((role != Role::whole_wait && !is_running) || !filter_.allows(state) ||
        !filter_.allows(sample.id, sample.job.view->comm))
      return;
    const std::uint64_t length =
        sample.job.made != nullptr ? sample.job.made->period : read_sample(sample.job.record).period;
    pass_on(sample, state, sample.id.time - std::min(sample.id.time, length), length);
  }

  static inline const std::optional<HeldSample> kNoStack;

  std::function<std::uint64_t(std::uint64_t)> find_end_;
  Timing timing_;
  SchedulerEvents events_;
  const Event& event_;
  SampleFilter& filter_;
  SampleFilter::Interval& span_;
  bool sees_switches_;
  std::map<std::int32_t, Thread> threads_;
  HashMap<std::uint64_t, std::int32_t> by_kernel_id_;
  HashMap<std::int32_t, std::uint64_t> last_on_cpu_;
  std::vector<SampleFilter::Interval> losses_;  ///< Apart, and in order.
};

}  // namespace

std::unique_ptr<Transform> time_threads(Timing timing, const Recording& recording, SampleFilter& filter,
                                        SampleFilter::Interval& span, MadeEvents& made, Diagnostics& diagnostics) {
  SchedulerEvents events(recording.metadata());
  const bool is_plain =
      timing == Timing::off_cpu && events.has_switch_records && events.has(Role::leaving) && !events.are_thinned;
  if (const std::string lacks = events.shortcomings(timing == Timing::wall, timing == Timing::waits);
      !lacks.empty() && !is_plain && !is_only_drawn(timing))
    diagnostics.warn(recording.name() + ": " + lacks);
  const char* name = timing == Timing::wall ? "wall" : "off-cpu";
  const Event& event =
      made.add(is_only_drawn(timing) ? timed_event("states", nullptr) : timed_event(name, events.model));
  return std::make_unique<ThreadTimes>(timing, std::move(events), event, filter, span, [&](std::uint64_t last) {
    return end_of_recording(recording, last, diagnostics);
  });
}

}  // namespace perfsym::core
