#include "cli/run/supervisor.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/one_of.h"
#include "cli/run/perf_flags.h"
#include "cli/terminal.h"
#include "record/procfs.h"

namespace perfsym::core {
namespace {

constexpr std::uint64_t kMillisecond = 1'000'000;

bool still_runs(std::int32_t pid) { return !threads_of(pid).empty(); }

}  // namespace

Supervisor::Supervisor(RecorderOptions options, Process* program, std::uint64_t duration)
    : program_(program), pids_(options.pids), deadline_(duration) {
  // Were it ignored, the program's status would be lost. The program itself has inherited what the user chose.
  static_cast<void>(signal(SIGCHLD, SIG_DFL));
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2}) {
    struct sigaction action{};
    sigaction(number, nullptr, &action);
    if (number != SIGHUP || action.sa_handler != SIG_IGN) sigaddset(&signals_, number);
  }
  sigset_t blocked = signals_;
  sigaddset(&blocked, SIGCHLD);
  pthread_sigmask(SIG_BLOCK, &blocked, &earlier_mask_);
  options.is_held = program != nullptr;
  if (program != nullptr) options.pids = {program->pid()};
  recorder_ = needs_no_perf(options) ? start_own_recorder(options) : start_perf(options);
  tell(recorder_->description + (program == nullptr && duration == 0 ? "; Ctrl-C ends it" : ""));
}

int Supervisor::take_signal() {
  const timespec moment{0, 20 * kMillisecond};
  siginfo_t information{};
  const int number = sigtimedwait(&signals_, &information, &moment);
  if (number <= 0) return 0;
  // One from the terminal has reached the program too.
  if (program_ != nullptr && information.si_code != SI_KERNEL && !program_->has_ended()) kill(program_->pid(), number);
  return program_ == nullptr || is_one_of(number, SIGINT, SIGTERM, SIGHUP) ? number : 0;
}

bool Supervisor::goes_on() {
  constexpr std::uint64_t kLongestRest = 2000 * kMillisecond;
  const std::uint64_t now = monotonic_time();
  if (recorder_->has_ended() || (deadline_ != 0 && now >= deadline_)) return false;
  if (program_ != nullptr ? !program_->has_ended() : pids_.empty() || std::ranges::any_of(pids_, still_runs))
    return true;
  // A daemon is followed while it works. One that a build has left for the next build must not hold this up.
  if (program_end_ == 0) program_end_ = now;
  const bool has_children = std::ranges::any_of(recorder_->survivors(), still_runs);
  if (has_children && now - program_end_ > kLongestRest / 8 && !std::exchange(has_told_of_children_, true))
    tell("the program has ended, and its children are recorded while they work; Ctrl-C ends that");
  // The recorder learns of a child a moment after its start.
  if (!has_children) return now - program_end_ < 100 * kMillisecond;
  return deadline_ != 0 || now < std::max(program_end_, recorder_->last_activity()) + kLongestRest;
}

/// A runtime needs a moment to write its symbols. As in perf, a program that then goes on is told to end.
void Supervisor::let_program_end() {
  for (const int number : {0, SIGTERM}) {
    if (!program_->has_ended()) kill(program_->pid(), number);
    for (const std::uint64_t end = monotonic_time() + 3000 * kMillisecond;
         monotonic_time() < end && !program_->has_ended();)
      take_signal();
  }
}

void Supervisor::watch() {
  if (deadline_ != 0) deadline_ += monotonic_time();
  watcher_ = std::jthread([this](const std::stop_token& token) {
    while (!token.stop_requested() && goes_on() && interruption_ == 0) interruption_ = take_signal();
    recorder_->stop();
    if (interruption_ != 0 && program_ != nullptr) let_program_end();
  });
}

void Supervisor::stop_watching() {
  watcher_ = {};
  recorder_->stop();
  // `timeout` sends its signal twice.
  for (const timespec no_time{}; sigtimedwait(&signals_, nullptr, &no_time) > 0;) continue;
  pthread_sigmask(SIG_SETMASK, &earlier_mask_, nullptr);
}

Supervisor::~Supervisor() { stop_watching(); }

void Supervisor::finish() {
  watcher_ = {};
  recorder_->finish();
  stop_watching();
  if (const std::optional<int> status = recorder_->taken_status(); status && program_ != nullptr)
    program_->set_status(*status);
}

int Supervisor::outcome() {
  constexpr int kSignalled = 128;
  if (program_ == nullptr) return 0;
  if (interruption_ == 0 && !program_->has_ended()) {
    tell("the recording has ended, and the program goes on");
    pthread_sigmask(SIG_BLOCK, &signals_, nullptr);
    while (!program_->has_ended()) take_signal();
  }
  std::set<std::int32_t> left = recorder_->survivors();
  left.insert(program_->pid());
  std::erase_if(left, std::not_fn(still_runs));
  if (!left.empty()) tell(fmt::format("still running: process {}", fmt::join(left, ", ")));
  return program_->status(false).value_or(kSignalled + interruption_);
}

}  // namespace perfsym::core
