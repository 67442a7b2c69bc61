#pragma once

#include "query/stack_edits.h"
#include "store/profile.h"

namespace perfsym::core {

/// Throws Error.
void edit_stacks(Profile& profile, const StackEdits& edits);

}  // namespace perfsym::core
