#pragma once

#include <cstddef>
#include <functional>

namespace perfsym::core {

/// The CPUs that this process may run on.
unsigned available_cpus();

/// Fewer under a limit on the address space.
unsigned affordable_jobs(unsigned wanted);

/// Runs `work(0)` on this thread and the others on threads of their own, then rethrows the first failure.
void run_on_threads(unsigned count, const std::function<void(unsigned)>& work);

/// Calls `work` once for each index below `count`, in no particular order.
void parallel_for(std::size_t count, unsigned jobs, const std::function<void(std::size_t)>& work);

}  // namespace perfsym::core
