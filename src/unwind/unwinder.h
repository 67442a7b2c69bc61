#pragma once

#include "unwind/footprint.h"
#include "unwind/site_cache.h"
#include "unwind/stack_memory.h"

namespace perfsym::core {

struct UnwindRequest {
  const Architecture& architecture;
  const AddressSpace& space;
  Registers registers;
  StackMemory memory;
  std::size_t max_frames;
  Footprint* footprint = nullptr;  ///< If not null, is set to that of this stack.
  /// If not null, gets the registers of each frame that is added.
  std::vector<Registers>* trail = nullptr;
  bool keeps_stack_pointers = false;
  Bytes upcoming;  ///< What will probably be read next.
};

/// Adds the frames in a copy of a user stack to `stack`, and sets why they end.
void unwind(const UnwindRequest& request, SiteCache& sites, Stack& stack);

}  // namespace perfsym::core
