#pragma once

#include <atomic>
#include <exception>

namespace perfsym::core {

/// Thrown where the library's user gives up.
struct Interrupted : std::exception {
  [[nodiscard]] const char* what() const noexcept override { return "the call was interrupted"; }
};

/// Only the library sets these. The first is asked when a signal interrupts a wait, and the second during long work.
inline std::atomic<int (*)()> gives_up_on_signal = nullptr;
inline std::atomic<int (*)()> gives_up_on_work = nullptr;

/// For long loops. Asks at most 20 times a second on each thread. Throws Interrupted.
void check_interruption();

}  // namespace perfsym::core
