#include "session/sample_editor.h"

namespace perfsym::core {

const std::vector<SampleEditor::KeptFrame>* SampleEditor::edit(const StackedSample& sample) {
  const std::vector<StackFrame>& frames = sample.stack->frames;
  editor_.forget_links();
  StackEditor::Cursor cursor{.state = sample.state};
  for (auto index = static_cast<std::uint32_t>(frames.size()); index-- > 0;) {
    const std::uint32_t id = frames[index].location_id;
    if (id >= places_.size()) places_.resize(id + id / 4 + 1, kNoPlace);
    if (places_[id] == kNoPlace) {
      places_[id] = table_.add(*frames[index].location);
      table_.identify_functions(false);
    }
    editor_.step(cursor, places_[id], index);
  }
  const std::optional<std::uint32_t> innermost = editor_.finish(cursor);
  kept_.clear();
  for (std::uint32_t number = innermost.value_or(0); number != 0; number = editor_.links()[number].parent) {
    const StackEditor::Link& link = editor_.links()[number];
    for (const CodeTables::Frame& frame : code_.frames_of(link.place)) kept_.push_back({&frames[link.source], has_inlines_ ? frame.depth : 0});
  }
  return innermost ? &kept_ : nullptr;
}

}  // namespace perfsym::core
