#include "base/interruption.h"

#include <chrono>

namespace perfsym::core {

void check_interruption() {
  const auto gives_up = gives_up_on_work.load(std::memory_order_relaxed);
  if (gives_up == nullptr) return;
  thread_local std::chrono::steady_clock::time_point next;
  const auto now = std::chrono::steady_clock::now();
  if (now < next) return;
  next = now + std::chrono::milliseconds(50);
  if (gives_up() != 0) throw Interrupted();
}

}  // namespace perfsym::core
