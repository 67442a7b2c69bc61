#pragma once

#include "ingest/place_table.h"
#include "query/stack_editor.h"
#include "stacks/stack_builder.h"

namespace perfsym::core {

/// Applies edits to samples one by one. Each thread has its own.
class SampleEditor {
 public:
  struct KeptFrame {
    const StackFrame* frame;
    std::size_t depth;  ///< Among the functions there.
  };

  SampleEditor(const StackEdits& edits, FrameMatcher& matcher, Symbolizer& symbolizer)
      : table_(symbolizer, code_), editor_(edits, matcher, code_), has_inlines_(symbolizer.options().inlines) {}

  /// From the innermost, and valid until the next call. Null if the sample is dropped.
  const std::vector<KeptFrame>* edit(const StackedSample& sample);

 private:
  CodeTables code_;
  PlaceTable table_;
  StackEditor editor_;
  bool has_inlines_;

  std::vector<KeptFrame> kept_;
};

}  // namespace perfsym::core
