#pragma once

#include "query/stack_edits.h"
#include "store/profile.h"

namespace perfsym::core {

/// Returns a warning for each edit that matches nothing. With `keeps_times`, the samples of dropped stacks stay in the
/// timeline, without frames. Throws Error.
std::vector<std::string> edit_stacks(Profile& profile, const StackEdits& edits, bool keeps_times = false);

/// For a file that is passed on: clears the names of the threads of which edits have left no sample.
void forget_dropped_threads(Profile& profile);

}  // namespace perfsym::core
