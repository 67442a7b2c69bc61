#include "cli/terminal.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <mutex>

#include "base/blob.h"
#include "base/output_file.h"
#include "base/short_names.h"
#include "base/stage_times.h"
#include "base/text.h"
#include "cli/after_exit.h"
#include "files/cache.h"
#include "options/command_line.h"
#include "streams/script/fields.h"

namespace perfsym::core {
namespace {

using Clock = std::chrono::steady_clock;

struct ProgressLine {
  std::mutex mutex;
  Clock::time_point next = Clock::now() + std::chrono::milliseconds(500);
  bool is_possible = isatty(STDERR_FILENO) != 0;
  bool is_shown = false;
};

ProgressLine& progress_line() {
  static ProgressLine line;
  return line;
}

void write_error_text(std::string_view text) {
  [[maybe_unused]] const auto written = write(STDERR_FILENO, text.data(), text.size());
}

void on_bus_error(int signal, siginfo_t* information, void* /*context*/) {
  OutputFile::discard_unfinished();
  const char* name = Blob::mapped_file_at(information->si_addr);
  if (name == nullptr) {
    static_cast<void>(std::signal(signal, SIG_DFL));
    return;
  }
  static std::atomic_flag is_reported;
  while (is_reported.test_and_set()) pause();
  for (const char* part : {"perfsym: ", name, ": the file shrank while it was read\n"}) write_error_text(part);
  _exit(1);
}

void on_interruption(int signal) {
  OutputFile::discard_unfinished();
  static_cast<void>(std::signal(signal, SIG_DFL));
  static_cast<void>(std::raise(signal));
}

void on_first_interruption(int signal) {
  static_cast<void>(std::signal(signal, on_interruption));
  write_error_text("\nperfsym: reading to the end of the recording; Ctrl-C again gives up\n");
}

void handle_signals() {
  struct sigaction action{};
  action.sa_sigaction = on_bus_error;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGBUS, &action, nullptr);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    if (std::signal(signal, on_interruption) == SIG_IGN) static_cast<void>(std::signal(signal, SIG_IGN));
  }
  for (const int signal : {SIGPIPE, SIGXFSZ}) static_cast<void>(std::signal(signal, SIG_IGN));
}

/// A file that got the number of a closed stream would be sent what is meant for that. Reading and writing results
/// still fail, and a program that is started finds the stream closed.
void reserve_closed_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", (stream == STDOUT_FILENO ? O_RDONLY : O_WRONLY) | O_CLOEXEC);
  }
}

int status_of(const std::function<int()>& work) {
  try {
    return work();
  } catch (const UsageError& error) {
    tell(error.what());
    return 2;
  } catch (const MissingField& error) {
    write_error_text(printable(error.what()) + "\n");
  } catch (const FileError& error) {
    if (error.code() == EPIPE) return 0;
    tell(error.what());
  } catch (const std::bad_alloc&) {
    tell("out of memory");
  } catch (const std::exception& error) {
    tell(error.what());
  }
  return 1;
}

}  // namespace

void tell(std::string_view message) {
  clear_progress();
  write_error_text("perfsym: " + printable(message) + "\n");
}

void show_progress(std::string_view activity, double share) {
  ProgressLine& line = progress_line();
  if (!line.is_possible) return;
  const std::lock_guard lock(line.mutex);
  if (Clock::now() < line.next) return;
  line.next = Clock::now() + std::chrono::milliseconds(100);
  line.is_shown = true;
  write_error_text(fmt::format("\r{}{}\033[K", shortened(printable(activity), 70),
                               share > 0 ? fmt::format(" {:.0f}%", 100 * share) : ""));
}

void clear_progress() {
  ProgressLine& line = progress_line();
  const std::lock_guard lock(line.mutex);
  if (std::exchange(line.is_shown, false)) write_error_text("\r\033[K");
}

std::size_t terminal_width() {
  if (const auto columns = parse_decimal(environment("COLUMNS"))) return *columns;
  winsize size{};
  return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}

void outlast_first_interruption() {
  if (std::signal(SIGINT, on_first_interruption) == SIG_IGN) static_cast<void>(std::signal(SIGINT, SIG_IGN));
}

void exit_quickly(int status) {
  clear_progress();
  write_error_text(stage_times_text());
  start_later_work();
  _exit(status);
}

void run_and_exit(const std::function<int()>& work) {
  reserve_closed_streams();
  progress_line();
  handle_signals();
  defer_cache_work = do_after_exit;
  exit_quickly(status_of(work));
}

}  // namespace perfsym::core
