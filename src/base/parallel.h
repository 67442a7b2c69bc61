#pragma once

#include <cstddef>
#include <functional>
#include <thread>

namespace perfsym::core {

/// The CPUs that this process may run on.
unsigned available_cpus();

/// Fewer under a limit on the address space.
unsigned affordable_jobs(unsigned wanted);

/// Linux may start a thread on the CPU of its busy creator and leave it there for tens of milliseconds, which is much
/// of a run. The thread stays free to go anywhere.
void move_off_this_cpu(std::jthread& thread);

/// Runs `work(0)` on this thread and the others on threads of their own, then rethrows the first failure.
void run_on_threads(unsigned count, const std::function<void(unsigned)>& work);

/// Calls `work` once for each index below `count`, in no particular order.
void parallel_for(std::size_t count, unsigned jobs, const std::function<void(std::size_t)>& work);
/// The same for each piece of `piece_size` indices, or fewer for the last: `work(first, end)`.
void parallel_pieces(std::size_t count, std::size_t piece_size, unsigned jobs,
                     const std::function<void(std::size_t, std::size_t)>& work);
/// Runs the tasks side by side, and starts them in this order.
void run_side_by_side(unsigned jobs, std::initializer_list<std::function<void()>> tasks);

}  // namespace perfsym::core
