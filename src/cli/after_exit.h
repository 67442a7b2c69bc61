#pragma once

#include <functional>

namespace perfsym::core {

/// Keeps `work` for `start_later_work`. Safe on any thread.
void do_after_exit(std::function<void()> work);

/// Hands all that was kept to a process that nobody waits for, which has the lowest priority and none of our files
/// open.
void start_later_work();

}  // namespace perfsym::core
