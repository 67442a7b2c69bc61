#include "streams/sample_editor.h"

namespace perfsym::core {

const std::vector<SampleEditor::KeptFrame>* SampleEditor::edit(const StackedSample& sample) {
  const std::vector<StackFrame>& frames = sample.stack->frames;
  editor_.forget_links();
  StackEditor::Cursor cursor{.state = sample.state};
  for (auto index = static_cast<std::uint32_t>(frames.size()); index-- > 0;) {
    const PlaceId place = table_.place_for(*frames[index].location);
    table_.identify_functions(false);
    editor_.step(cursor, place, index);
  }
  const std::optional<std::uint32_t> innermost = editor_.finish(cursor);
  kept_.clear();
  for (std::uint32_t number = innermost.value_or(0); number != 0; number = editor_.links()[number].parent) {
    const StackEditor::Link& link = editor_.links()[number];
    for (const CodeTables::Frame& frame : code_.frames_of(link.place))
      kept_.push_back({&frames[link.source], has_inlines_ ? frame.depth : 0});
  }
  return innermost ? &kept_ : nullptr;
}

}  // namespace perfsym::core
