#include "cli/run/recorder.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <poll.h>
#include <sys/ioctl.h>

#include <array>
#include <csignal>

#include "base/error.h"
#include "base/input_stream.h"
#include "base/text.h"
#include "cli/terminal.h"

namespace perfsym::core {
namespace {

using namespace std::chrono_literals;

constexpr std::array kInterruptions{SIGINT, SIGTERM, SIGHUP};
std::atomic<int> interruption = 0;
std::atomic<bool> is_from_terminal = false;
std::array<struct sigaction, kInterruptions.size()> earlier_actions{};

void note_interruption(int signal, siginfo_t* information, void* /*context*/) {
  is_from_terminal = information->si_code == SI_KERNEL;
  interruption = signal;
}

bool has_ended(pid_t pid) {
  const std::string status = read_small_file(fmt::format("/proc/{}/status", pid));
  return status.empty() ||
         (status.find("State:\tZ") != std::string::npos && status.find("Threads:\t1\n") != std::string::npos);
}

/// A runtime needs a moment to write its symbols. As in perf, a program that then goes on is told to end.
void let_end(Process& program) {
  for (const int signal : {is_from_terminal ? 0 : interruption.load(), SIGTERM}) {
    if (!program.status(false)) kill(program.pid(), signal);
    for (auto left = 3000ms; left > 0ms && !program.status(false); left -= 10ms) std::this_thread::sleep_for(10ms);
  }
}

std::string shell_word(const std::string& word) {
  if (!word.empty() && word.find_first_of(" \t\n'\"\\$`*?[]{}()<>|&;#~!") == std::string::npos) return word;
  return fmt::format("'{}'", fmt::join(split(word, '\''), "'\\''"));
}

}  // namespace

Recorder::Recorder(const RecorderOptions& options, pid_t pid) : pid_(pid) {
  for (PerfFlags& flags : perf_flags_for(options)) {
    flags.words.insert(flags.words.begin(), {"perf", "record"});
    if (!options.passes({"-a", "--all-cpus", "-u", "--uid", "-t", "--tid", "-G", "--cgroup"}))
      flags.words.insert(flags.words.end(), {"-p", std::to_string(pid)});
    flags.words.insert(flags.words.end(), {"-o", "-"});
    if (!try_flags(flags.words)) continue;
    std::ranges::transform(flags.words, flags.words.begin(), shell_word);
    tell(fmt::format("{}", fmt::join(flags.words, " ")));
    if (!flags.lacks.empty()) tell("warning: " + flags.lacks);
    return;
  }
  throw Error("perf cannot record: " + complaint());
}

bool Recorder::try_flags(const std::vector<std::string>& flags) {
  Pipe stream = Pipe::make();
  Pipe ready = Pipe::make();
  Pipe lifeline = Pipe::make();
  messages_ = File::scratch();
  fcntl(stream.writer.descriptor(), F_SETPIPE_SZ, 1 << 20);
  // Every perf starts its own command once it records, and stops when that ends.
  std::vector<std::string> words = flags;
  words.insert(words.end(), {"--", "/bin/sh", "-c", "trap 'exit 0' TERM; echo >&3; read _; exit 0"});
  perf_ =
      Process::start_helper(words, {{0, &lifeline.reader}, {1, &stream.writer}, {2, &messages_}, {3, &ready.writer}});
  stream.writer = {};
  ready.writer = {};
  stream_ = std::move(stream.reader);
  lifeline_ = std::move(lifeline.writer);
  ready_ = std::move(ready.reader);
  // With many processes to describe, it fills the pipe first. It has its events by then.
  for (int unread = 0; unread < fcntl(stream_.descriptor(), F_GETPIPE_SZ) / 4;
       ioctl(stream_.descriptor(), FIONREAD, &unread)) {
    pollfd wait{ready_.descriptor(), POLLIN, 0};
    if (poll(&wait, 1, 20) <= 0) continue;
    if ((wait.revents & POLLIN) != 0) return true;
    perf_->status(true);
    return false;
  }
  return true;
}

void Recorder::watch(Process* program) {
  struct sigaction action{};
  action.sa_sigaction = note_interruption;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  for (std::size_t index = 0; index < kInterruptions.size(); ++index) {
    sigaction(kInterruptions[index], &action, &earlier_actions[index]);
    if (earlier_actions[index].sa_handler == SIG_IGN && kInterruptions[index] == SIGHUP)
      sigaction(SIGHUP, &earlier_actions[index], nullptr);
  }
  watcher_ = std::thread([this, program] {
    const auto runs = [&] { return program != nullptr ? !program->status(false) : !has_ended(pid_) && !is_given_up_; };
    while (interruption == 0 && runs()) std::this_thread::sleep_for(10ms);
    lifeline_ = {};
    if (program != nullptr) let_end(*program);
    for (std::size_t index = 0; index < kInterruptions.size(); ++index)
      sigaction(kInterruptions[index], &earlier_actions[index], nullptr);
  });
}

void Recorder::stop() {
  is_given_up_ = true;
  stream_ = {};
  if (watcher_.joinable()) watcher_.join();
  lifeline_ = {};
}

Recorder::~Recorder() { stop(); }

void Recorder::finish() {
  stop();
  if (perf_ && perf_->status(true) != 0) throw Error("perf has failed: " + complaint());
}

std::string Recorder::complaint() const {
  constexpr std::size_t kLongest = 400;
  std::string text(kLongest, '\0');
  text.resize(messages_.read_at(0, std::as_writable_bytes(std::span(text))));
  text = text.substr(0, text.find("Usage:"));
  std::ranges::replace(text, '\n', ' ');
  return std::string(trimmed(text));
}

}  // namespace perfsym::core
