#include "query/stack_editor.h"

#include <numeric>

namespace perfsym::core {
namespace {

bool is_same_function(const SourceFrame& one, const SourceFrame& other) {
  if (one.name.empty()) return !one.stored_name.empty() && one.stored_name.data() == other.stored_name.data();
  // Overloads and lambdas share a title where samples are not summed.
  return one.title.data() == other.title.data() && one.declaration_line == other.declaration_line &&
         (one.declaration_line != 0 || one.stored_name == other.stored_name);
}

}  // namespace

const Resolution* StackEditor::part_of(const Resolution& resolution, std::span<const std::size_t> depths) {
  if (depths.size() == resolution.frames.size()) return &resolution;
  if (depths.empty()) return nullptr;
  Resolution& part =
      parts_->emplace_back(Resolution{resolution.address, resolution.symbol, resolution.unnamed, resolution.reason});
  part.frames.reserve(depths.size());
  for (const std::size_t depth : depths) part.frames.push_back(resolution.frames[depth]);
  return &part;
}

[[gnu::noinline]] StackEditor::Treatment StackEditor::treat(const Location& location, const Resolution& resolution) {
  matcher_.mark(location, resolution, marks_);
  const auto marked = [&](FrameMatcher::Marks wanted) {
    return [this, wanted](std::size_t depth) { return (marks_[depth] & wanted) != 0; };
  };
  Treatment treatment{.is_known = true};
  for (const FrameMatcher::Marks marks : marks_) treatment.marks |= marks & ~FrameMatcher::kShowsFrom;
  depths_.resize(marks_.size());
  std::iota(depths_.begin(), depths_.end(), 0);
  std::erase_if(depths_, marked(FrameMatcher::kHidden));
  // As in pprof, each place that matches loses its outer frames, and not only the first.
  if (const auto outermost = std::find_if(depths_.rbegin(), depths_.rend(), marked(FrameMatcher::kShowsFrom));
      outermost != depths_.rend()) {
    depths_.erase(outermost.base(), depths_.end());
    treatment.marks |= FrameMatcher::kShowsFrom;
  }
  treatment.kept = treatment.unhidden = part_of(resolution, depths_);
  if (std::erase_if(depths_, marked(FrameMatcher::kPlumbing)) > 0) treatment.kept = part_of(resolution, depths_);
  const auto own = std::ranges::find_if(depths_, marked(FrameMatcher::kOwnSource));
  treatment.own = own == depths_.begin() ? treatment.kept : part_of(resolution, {own, depths_.end()});
  if (const auto asking = std::ranges::find_if_not(depths_, marked(FrameMatcher::kSystem)); edits_.charges_askers)
    treatment.asking = asking == depths_.begin() ? treatment.kept : part_of(resolution, {asking, depths_.end()});
  treatment.first_single = static_cast<std::uint32_t>(singles_.size());
  for (auto depth = depths_.rbegin(); edits_.folds_recursion && depth != depths_.rend(); ++depth)
    singles_.push_back({part_of(resolution, {&*depth, 1}), marked(FrameMatcher::kOwnSource)(*depth)});
  return treatment;
}

std::uint32_t StackEditor::add_link(std::uint32_t parent, std::uint32_t source, const Resolution* frames) {
  links_.push_back({parent, source, frames});
  return static_cast<std::uint32_t>(links_.size() - 1);
}

/// If `frame` ends a second round of some cycle of functions, this is the link before its like in the first round. So
/// folding loses no function, and no call from one to another.
std::uint32_t StackEditor::before_repeat(std::uint32_t parent, const SourceFrame& frame) const {
  constexpr std::size_t kLongestCycle = 64;
  const auto function_of = [&](std::uint32_t link) -> const SourceFrame& { return links_[link].frames->function(); };
  std::uint32_t earlier = parent;
  for (std::size_t length = 1; earlier != 0 && length <= kLongestCycle; ++length, earlier = links_[earlier].parent) {
    if (!is_same_function(function_of(earlier), frame)) continue;
    std::uint32_t first = links_[earlier].parent;
    std::uint32_t second = parent;
    for (; second != earlier && first != 0 && is_same_function(function_of(first), function_of(second));
         second = links_[second].parent)
      first = links_[first].parent;
    if (second == earlier) return links_[earlier].parent;
  }
  return parent;
}

void StackEditor::step(Cursor& cursor, const Location& location, const Resolution& resolution, std::uint32_t source) {
  if (location.id >= treatments_.size()) treatments_.resize(location.id + location.id / 4 + 1);
  Treatment& treatment = treatments_[location.id];
  if (!treatment.is_known) treatment = treat(location, resolution);
  cursor.has_frames = true;
  // What ended a wait is shown wherever that wait is.
  cursor.marks |= ends_wait(cursor.state) ? matcher_.all_focus() | FrameMatcher::kShowsFrom : treatment.marks;
  const bool is_shown = edits_.show_from.empty() || (cursor.marks & FrameMatcher::kShowsFrom) != 0;
  if (!is_shown || treatment.unhidden == nullptr || (cursor.marks & FrameMatcher::kIgnored) != 0) return;
  cursor.fallback = treatment.unhidden;
  cursor.fallback_source = source;
  if (treatment.kept == nullptr) return;
  if (edits_.folds_recursion) {
    for (const Single& single : std::span(singles_).subspan(treatment.first_single, treatment.kept->frames.size())) {
      cursor.link = add_link(before_repeat(cursor.link, single.frame->function()), source, single.frame);
      if (single.is_own) cursor.own_link = cursor.link;
      if (treatment.asking != nullptr) cursor.asking_link = cursor.link;
    }
  } else {
    const std::uint32_t parent = std::exchange(cursor.link, add_link(cursor.link, source, treatment.kept));
    if (treatment.own != nullptr)
      cursor.own_link = treatment.own == treatment.kept ? cursor.link : add_link(parent, source, treatment.own);
    if (treatment.asking != nullptr)
      cursor.asking_link =
          treatment.asking == treatment.kept ? cursor.link : add_link(parent, source, treatment.asking);
  }
  // Libraries are linked into a program that lies beside its source, so there the source decides.
  if (treatment.own != nullptr) cursor.own_image = location.image;
  if ((treatment.marks & FrameMatcher::kOwnBinary) != 0 && cursor.own_image != location.image)
    cursor.own_link = cursor.link;
}

std::optional<std::uint32_t> StackEditor::edit(const Stack& stack, ThreadState state, Symbolizer& symbolizer) {
  links_.resize(1);
  Cursor cursor{.state = state};
  for (auto index = static_cast<std::uint32_t>(stack.frames.size()); index-- > 0;) {
    const Location& location = *stack.frames[index].location;
    step(cursor, location, symbolizer.resolve(location), index);
  }
  return finish(cursor);
}

std::optional<std::uint32_t> StackEditor::finish(const Cursor& cursor) {
  const FrameMatcher::Marks needed = matcher_.all_focus() | (edits_.show_from.empty() ? 0 : FrameMatcher::kShowsFrom);
  if ((cursor.marks & (needed | FrameMatcher::kIgnored)) != needed || (cursor.has_frames && cursor.fallback == nullptr))
    return std::nullopt;
  if (cursor.own_link != 0) return cursor.own_link;
  if (cursor.asking_link != 0 && is_waiting(cursor.state)) return cursor.asking_link;
  // A stack of nothing but plumbing still costs its time.
  return cursor.link == 0 && cursor.has_frames ? add_link(0, cursor.fallback_source, cursor.fallback) : cursor.link;
}

}  // namespace perfsym::core
