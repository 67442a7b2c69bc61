#include "cli/after_exit.h"

#include <fcntl.h>
#include <sched.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <mutex>

#include "base/text.h"

namespace perfsym::core {
namespace {

std::mutex later_mutex;
std::vector<std::function<void()>> later_work;

/// Whoever reads our output waits until all its writers have closed it.
void close_all_files() {
  std::vector<int> open_files{STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO};
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd", ignored))
    open_files.push_back(static_cast<int>(parse_decimal(entry.path().filename().native()).value_or(0)));
  for (const int descriptor : open_files) close(descriptor);
  for (int stream = 0; stream <= STDERR_FILENO; ++stream) open("/dev/null", O_RDWR | O_CLOEXEC);
}

/// Most systems share the CPUs equally among sessions, so the priority of this new one counts too.
void yield_to_all_others() {
  const sched_param none{};
  sched_setscheduler(0, SCHED_IDLE, &none);
  std::ofstream("/proc/self/autogroup") << "19";
}

}  // namespace

void do_after_exit(std::function<void()> work) {
  const std::lock_guard lock(later_mutex);
  later_work.push_back(std::move(work));
}

void start_later_work() {
  const std::lock_guard lock(later_mutex);
  if (later_work.empty() || fork() != 0) return;
  close_all_files();
  setsid();
  yield_to_all_others();
  try {
    for (const auto& work : later_work) work();
  } catch (const std::exception&) {
    _exit(1);
  }
  _exit(0);
}

}  // namespace perfsym::core
