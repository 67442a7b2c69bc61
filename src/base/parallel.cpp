#include "base/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <sys/resource.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <system_error>
#include <thread>
#include <vector>

#include "base/stage_times.h"

namespace perfsym::core {

void move_off_this_cpu(std::jthread& thread) {
  cpu_set_t allowed;
  const int current = sched_getcpu();
  if (current < 0 || current >= CPU_SETSIZE || sched_getaffinity(0, sizeof allowed, &allowed) != 0) return;
  cpu_set_t others = allowed;
  CPU_CLR(current, &others);
  if (pthread_setaffinity_np(thread.native_handle(), sizeof others, &others) == 0)
    pthread_setaffinity_np(thread.native_handle(), sizeof allowed, &allowed);
}

unsigned affordable_jobs(unsigned wanted) {
  // Each thread reserves a stack, and a heap of its own.
  constexpr std::uint64_t kReservedByThread = std::uint64_t{256} << 20U;
  rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(RLIMIT_AS, &limit);
  return static_cast<unsigned>(std::clamp<std::uint64_t>(limit.rlim_cur / kReservedByThread, 1, std::max(wanted, 1U)));
}

unsigned available_cpus() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return static_cast<unsigned>(CPU_COUNT(&allowed));
  return std::max(1U, std::thread::hardware_concurrency());
}

void run_on_threads(unsigned count, const std::function<void(unsigned)>& work) {
  std::vector<std::exception_ptr> failures(std::max(count, 1U));
  const auto guarded = [&](unsigned index) {
    try {
      const InStage stage(Stage::other_parallel);
      work(index);
    } catch (...) {
      failures[index] = std::current_exception();
    }
  };
  {
    std::vector<std::jthread> threads;
    unsigned started = 1;
    try {
      for (; started < count; ++started) move_off_this_cpu(threads.emplace_back(guarded, started));
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): out of threads, the rest runs on this one
    }
    guarded(0);
    for (unsigned index = started; index < count; ++index) guarded(index);
  }
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

void parallel_for(std::size_t count, unsigned jobs, const std::function<void(std::size_t)>& work) {
  std::atomic<std::size_t> next{0};
  run_on_threads(static_cast<unsigned>(std::min<std::size_t>(jobs, count)), [&](unsigned) {
    try {
      for (std::size_t index = next++; index < count; index = next++) work(index);
    } catch (...) {
      next = count;
      throw;
    }
  });
}

void parallel_pieces(std::size_t count, std::size_t piece_size, unsigned jobs,
                     const std::function<void(std::size_t, std::size_t)>& work) {
  parallel_for((count + piece_size - 1) / piece_size, jobs,
               [&](std::size_t piece) { work(piece * piece_size, std::min(count, (piece + 1) * piece_size)); });
}

void run_side_by_side(unsigned jobs, std::initializer_list<std::function<void()>> tasks) {
  parallel_for(tasks.size(), jobs, [&](std::size_t index) { std::data(tasks)[index](); });
}

}  // namespace perfsym::core
