#pragma once

#include "store/profile.h"

namespace perfsym::core {

/// Decides, once for all outputs, which frames of a profile are of one function: those with one title and one
/// `Profile::binary_of`. Functions that share a name get titles that differ, by the least that tells them apart:
///
///   work(int)             an overload
///   operator() in parse   a lambda
///   step in left.c        a function of another source file
///   step (line 12)        one of the same file; only within one build, as lines move
///   step (near line 12)   the same where the debug information has only line tables
///   step #2               one of which nothing else is known
///
/// None ends in a bare number, which flamegraph.pl would take for a count.
void identify_functions(Profile& profile, Symbolizer& symbolizer);

}  // namespace perfsym::core
