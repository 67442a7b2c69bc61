#pragma once

#include "symbols/symbolizer.h"

namespace perfsym::core {

/// The frames of one symbol, or of one unit's inlined copies of a function. They are surely of one function.
struct DefinitionOrigin {
  [[nodiscard]] const Image& image() const { return *location->image; }
  [[nodiscard]] const Symbol* symbol() const { return frame->is_inlined ? nullptr : resolution->symbol; }
  [[nodiscard]] ElfAddress address() const { return resolution->address.value_or(ElfAddress()); }

  const Location* location;  ///< The lowest.
  const Resolution* resolution;
  const SourceFrame* frame;
};

/// Decides, once for all outputs, which definitions are of one function: those with one title in one binary. Functions
/// that share a name get titles that differ, by the least that tells them apart:
///
///   work(int)             an overload
///   operator() in parse   a lambda
///   step in left.c        a function of another source file
///   step (line 12)        one of the same file; only within one build, as lines move
///   step (near line 12)   the same where the debug information has only line tables
///   step #2               one of which nothing else is known
///
/// None ends in a bare number, which flamegraph.pl would take for a count.
std::vector<std::string_view> function_titles(std::span<const DefinitionOrigin> origins, Symbolizer& symbolizer,
                                              bool may_span_builds);

}  // namespace perfsym::core
