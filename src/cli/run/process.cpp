#include "cli/run/process.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "base/error.h"
#include "base/input_stream.h"
#include "base/limits.h"
#include "cli/other_programs.h"
#include "record/procfs.h"

namespace perfsym::core {
namespace {

bool has_byte(const File& pipe) {
  std::array<std::byte, 1> byte{};
  return pipe.read_some(byte) > 0;
}

}  // namespace

Pipe Pipe::make() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw FileError("a pipe", errno);
  return {{ends[0], "a pipe"}, {ends[1], "a pipe"}};
}

Process Process::fork_with(const std::vector<std::string>& words, const std::function<void()>& set_up) {
  Pipe gate = Pipe::make();
  Pipe failure = Pipe::make();
  Process process;
  process.pid_ = fork();
  if (process.pid_ < 0) throw FileError(words.front(), errno);
  if (process.pid_ > 0) {
    process.gate_ = std::move(gate.writer);
    process.failure_ = std::move(failure.reader);
    return process;
  }
  // Out of the way of the descriptors that it is to get.
  constexpr int kHighDescriptor = 64;
  const int report = fcntl(failure.writer.descriptor(), F_DUPFD_CLOEXEC, kHighDescriptor);
  try {
    gate.writer = {};
    if (!has_byte(gate.reader)) _exit(1);
    set_up();
    become(words);
  } catch (const FileError& error) {
    const int code = error.code();
    _exit(write(report, &code, sizeof(code)) < 0 ? 1 : 127);
  }
}

Process Process::start_helper(const std::vector<std::string>& words,
                              const std::vector<std::pair<int, const File*>>& files, bool has_own_group) {
  Process process = fork_with(words, [&] {
    constexpr int kAboveAll = 16;
    if (has_own_group) setpgid(0, 0);
    const sigset_t none{};
    pthread_sigmask(SIG_SETMASK, &none, nullptr);
    std::vector<int> copies;
    copies.reserve(files.size());
    for (const auto& [descriptor, file] : files)
      copies.push_back(fcntl(file->descriptor(), F_DUPFD_CLOEXEC, kAboveAll));
    for (std::size_t index = 0; index < files.size(); ++index) dup2(copies[index], files[index].first);
  });
  if (const int error = process.release(); error != 0) throw FileError(words.front(), error);
  return process;
}

Process Process::prepare(const std::vector<std::string>& words,
                         const std::vector<std::pair<std::string, std::string>>& settings, bool is_silent) {
  return fork_with(words, [&] {
    for (int stream = 0; is_silent && stream <= STDERR_FILENO; ++stream)
      dup2(open("/dev/null", O_RDWR | O_CLOEXEC), stream);
    // NOLINTNEXTLINE(concurrency-mt-unsafe): a fork has one thread
    for (const auto& [name, value] : settings) setenv(name.c_str(), value.c_str(), 1);
  });
}

int Process::release() {
  std::exchange(gate_, {}).write(as_bytes("g"));
  int error = 0;
  return failure_.read_some(std::as_writable_bytes(std::span(&error, 1))) == 0 ? 0 : error;
}

bool Process::has_ended() const {
  siginfo_t change{};
  const bool is_reported =
      waitid(P_PID, static_cast<id_t>(pid_), &change, WEXITED | WNOHANG | WNOWAIT) != 0 || change.si_pid != 0;
  // A tracee's stops are reported too.
  return is_reported && threads_of(pid_).empty();
}

void Process::set_status(int raw) {
  constexpr int kSignalled = 128;
  status_ = WIFSIGNALED(raw) ? kSignalled + WTERMSIG(raw) : WEXITSTATUS(raw);
}

std::optional<int> Process::status(bool waits) {
  if (int raw = 0; !status_ && waitpid(pid_, &raw, waits ? 0 : WNOHANG) == pid_) set_status(raw);
  return status_;
}

std::string output_of(const std::vector<std::string>& words) {
  Pipe pipe = Pipe::make();
  const File nothing = File::open("/dev/null");
  Process process = Process::start_helper(words, {{0, &nothing}, {1, &pipe.writer}, {2, &pipe.writer}});
  pipe.writer = {};
  std::string text = InputStream(std::move(pipe.reader)).read_all(limits::kMebibyte);
  process.status(true);
  return text;
}

}  // namespace perfsym::core
