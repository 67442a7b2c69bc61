#include "query/stack_editor.h"

#include <numeric>

namespace perfsym::core {
bool StackEditor::is_same_function(PlaceId one, PlaceId other) const {
  const CodeTables::Definition& first = code_.definition_of(code_.frames_of(one).back());
  return first.is_one_function() && first.function == code_.definition_of(code_.frames_of(other).back()).function;
}

PlaceId StackEditor::part_of(PlaceId place, std::span<const std::size_t> depths) {
  CodeTables::Place part = code_.places[place];
  if (depths.size() == part.frame_count) return place;
  if (depths.empty()) return kNoPlace;
  const std::uint32_t first = std::exchange(part.first_frame, code_.frames.size());
  part.frame_count = static_cast<std::uint32_t>(depths.size());
  for (const std::size_t depth : depths) code_.frames.push_back(code_.frames[first + depth]);
  return code_.places.add(part);
}

[[gnu::noinline]] StackEditor::Treatment StackEditor::treat(PlaceId place) {
  marks_.clear();
  for (const CodeTables::Frame& frame : code_.frames_of(place)) marks_.push_back(matcher_.marks_of(code_, frame));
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
  treatment.kept = treatment.unhidden = part_of(place, depths_);
  if (std::erase_if(depths_, marked(FrameMatcher::kPlumbing)) > 0) treatment.kept = part_of(place, depths_);
  const auto own = std::ranges::find_if(depths_, marked(FrameMatcher::kOwnSource));
  treatment.own = own == depths_.begin() ? treatment.kept : part_of(place, {own, depths_.end()});
  if (const auto asking = std::ranges::find_if_not(depths_, marked(FrameMatcher::kSystem)); edits_.charges_askers)
    treatment.asking = asking == depths_.begin() ? treatment.kept : part_of(place, {asking, depths_.end()});
  treatment.first_single = static_cast<std::uint32_t>(singles_.size());
  for (auto depth = depths_.rbegin(); edits_.folds_recursion && depth != depths_.rend(); ++depth)
    singles_.push_back({part_of(place, {&*depth, 1}), marked(FrameMatcher::kOwnSource)(*depth)});
  return treatment;
}

std::uint32_t StackEditor::add_link(std::uint32_t parent, std::uint32_t source, PlaceId place) {
  links_.push_back({parent, source, place});
  return static_cast<std::uint32_t>(links_.size() - 1);
}

/// If `place` ends a second round of some cycle of functions, this is the link before its like in the first round. So
/// folding loses no function, and no call from one to another.
std::uint32_t StackEditor::before_repeat(std::uint32_t parent, PlaceId place) const {
  constexpr std::size_t kLongestCycle = 64;

  std::uint32_t earlier = parent;
  for (std::size_t length = 1; earlier != 0 && length <= kLongestCycle; ++length, earlier = links_[earlier].parent) {
    if (!is_same_function(links_[earlier].place, place)) continue;
    std::uint32_t first = links_[earlier].parent;
    std::uint32_t second = parent;
    for (; second != earlier && first != 0 && is_same_function(links_[first].place, links_[second].place);
         second = links_[second].parent)
      first = links_[first].parent;
    if (second == earlier) return links_[earlier].parent;
  }
  return parent;
}

void StackEditor::step(Cursor& cursor, PlaceId place, std::uint32_t source) {
  if (index_of(place) >= treatments_.size()) treatments_.resize(code_.places.size());
  Treatment& treatment = treatments_[place];
  if (!treatment.is_known) treatment = treat(place);
  cursor.has_frames = true;
  // What ended a wait is shown wherever that wait is.
  cursor.marks |= ends_wait(cursor.state) ? matcher_.all_focus() | FrameMatcher::kShowsFrom : treatment.marks;
  const bool is_shown = edits_.show_from.empty() || (cursor.marks & FrameMatcher::kShowsFrom) != 0;
  if (!is_shown || treatment.unhidden == kNoPlace || (cursor.marks & FrameMatcher::kIgnored) != 0) return;
  cursor.fallback = treatment.unhidden;
  cursor.fallback_source = source;
  if (treatment.kept == kNoPlace) return;
  if (edits_.folds_recursion) {
    for (const Single& single :
         std::span(singles_).subspan(treatment.first_single, code_.places[treatment.kept].frame_count)) {
      cursor.link = add_link(before_repeat(cursor.link, single.place), source, single.place);
      if (single.is_own) cursor.own_link = cursor.link;
      if (treatment.asking != kNoPlace) cursor.asking_link = cursor.link;
    }
  } else {
    const std::uint32_t parent = std::exchange(cursor.link, add_link(cursor.link, source, treatment.kept));
    if (treatment.own != kNoPlace)
      cursor.own_link = treatment.own == treatment.kept ? cursor.link : add_link(parent, source, treatment.own);
    if (treatment.asking != kNoPlace)
      cursor.asking_link =
          treatment.asking == treatment.kept ? cursor.link : add_link(parent, source, treatment.asking);
  }
  // Libraries are linked into a program that lies beside its source, so there the source decides.
  if (treatment.own != kNoPlace) cursor.own_binary = code_.host_of(place).binary;
  if ((treatment.marks & FrameMatcher::kOwnBinary) != 0 && cursor.own_binary != code_.host_of(place).binary)
    cursor.own_link = cursor.link;
}

std::optional<std::uint32_t> StackEditor::finish(const Cursor& cursor) {
  const FrameMatcher::Marks needed = matcher_.all_focus() | (edits_.show_from.empty() ? 0 : FrameMatcher::kShowsFrom);
  if ((cursor.marks & (needed | FrameMatcher::kIgnored)) != needed ||
      (cursor.has_frames && cursor.fallback == kNoPlace))
    return std::nullopt;
  if (cursor.own_link != 0) return cursor.own_link;
  if (cursor.asking_link != 0 && is_waiting(cursor.state)) return cursor.asking_link;
  // A stack of nothing but plumbing still costs its time.
  return cursor.link == 0 && cursor.has_frames ? add_link(0, cursor.fallback_source, cursor.fallback) : cursor.link;
}

}  // namespace perfsym::core
