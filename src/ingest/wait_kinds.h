#pragma once

#include "stacks/stack_builder.h"

namespace perfsym::core {

/// Tells from a stack's frames in the kernel and the C library what it waits for. Safe on any thread.
class WaitKinds {
 public:
  explicit WaitKinds(Symbolizer& symbolizer) : symbolizer_(symbolizer) {}

  /// Such as "lock" or "page fault"; "" if they do not show it.
  std::string_view of(const Stack& stack);

 private:
  Symbolizer& symbolizer_;
  OnceTable<std::size_t> by_location_;
};

}  // namespace perfsym::core
