#pragma once

#include <array>

#include "unwind/stack_memory.h"

namespace perfsym::core {

/// Where the outer frames of a thread's last stack lay. Its next stack mostly has them in the same places, so their
/// return addresses can all be fetched at once, however large the frames between them are.
class Footprint {
 public:
  void clear() { count_ = 0; }
  /// From the innermost frame.
  void add(std::uint64_t stack_pointer) { stack_pointers_[count_++ % stack_pointers_.size()] = stack_pointer; }

  void prefetch(const StackMemory& memory) const {
    for (const std::uint64_t above : std::span(stack_pointers_).first(std::min(count_, stack_pointers_.size()))) {
      if (memory.holds(above - 4, 4)) prefetch_once(&memory.bytes[above - 4 - memory.start]);
    }
  }

 private:
  std::size_t count_ = 0;
  std::array<std::uint64_t, 16> stack_pointers_{};
};

}  // namespace perfsym::core
