#pragma once

#include "stacks/stack_builder.h"

namespace perfsym::core {

/// Makes the sample's own address the innermost frame, where the chain was taken a few instructions later. In those
/// the thread may have called, returned or entered the kernel.
void undo_skid(const StackedSample& sample, const Location& sampled, Stack& stack);

}  // namespace perfsym::core
