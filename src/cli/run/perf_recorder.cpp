#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <poll.h>
#include <sys/ioctl.h>

#include <atomic>

#include "base/error.h"
#include "base/text.h"
#include "cli/other_programs.h"
#include "cli/run/perf_flags.h"
#include "cli/run/process.h"

namespace perfsym::core {
namespace {

/// perf, writing to a pipe.
class PerfRecorder : public Recorder {
 public:
  explicit PerfRecorder(const RecorderOptions& options) {
    for (PerfFlags& flags : perf_flags_for(options)) {
      flags.words.insert(flags.words.begin(), {"perf", "record"});
      if (!passes(options, {"-a", "-u", "--uid", "-t", "--tid", "-G", "--cgroup"}))
        flags.words.insert(flags.words.end(), {"-p", fmt::format("{}", fmt::join(options.pids, ","))});
      flags.words.insert(flags.words.end(), {"-o", "-"});
      if (!try_flags(flags.words)) continue;
      description = "recording with " + shell_line(flags.words);
      if (!flags.lacks.empty()) diagnostics.warn(flags.lacks);
      return;
    }
    throw Error("perf cannot record: " + complaint());
  }

  std::size_t read(std::span<std::byte> buffer) override {
    const std::size_t size = stream_.read_some(buffer);
    has_ended_ = size == 0;
    return size;
  }
  void stop() override {
    std::call_once(is_stopped_, [this] { lifeline_ = {}; });
  }
  [[nodiscard]] bool has_ended() const override { return has_ended_; }
  void finish() override {
    stop();
    stream_ = {};
    if (perf_ && perf_->status(true) != 0) throw Error("perf has failed: " + complaint());
  }

 private:
  bool try_flags(const std::vector<std::string>& flags) {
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

  [[nodiscard]] std::string complaint() const {
    constexpr std::size_t kLongest = 400;
    std::string text(kLongest, '\0');
    text.resize(messages_.read_at(0, std::as_writable_bytes(std::span(text))));
    text = text.substr(0, text.find("Usage:"));
    std::ranges::replace(text, '\n', ' ');
    return std::string(trimmed(text));
  }

  std::optional<Process> perf_;
  File stream_;
  File lifeline_;  ///< perf records until this is closed, which it also is if this process is killed.
  File ready_;
  File messages_;
  std::once_flag is_stopped_;
  std::atomic<bool> has_ended_ = false;
};

}  // namespace

std::shared_ptr<Recorder> start_perf(RecorderOptions options) {
  std::vector<std::string> words;
  for (const std::string& event : options.events) words.insert(words.end(), {"-e", event});
  if (options.period) words.insert(words.end(), {"-c", std::to_string(*options.period)});
  if (options.takes_machine) words.emplace_back("-a");
  options.passed_on.insert(options.passed_on.begin(), words.begin(), words.end());
  return std::make_shared<PerfRecorder>(options);
}

}  // namespace perfsym::core
