#include "cli/browser/flame_view.h"

#include <cmath>
#include <optional>

#include "base/short_names.h"
#include "base/text.h"

namespace perfsym::core {

namespace {

/// In a few columns, the start of a function's own name says more than its end.
std::string label_within(std::string_view name, std::size_t width) {
  std::string label = printable(name);
  if (label.size() > width) label = without_template_arguments(label);
  for (std::size_t end = 0; label.size() > width && (end = label.find("::")) < label.find('(', 1);)
    label.erase(0, end + 2);
  return label;
}

}  // namespace

FlameView::FlameView(const Profile& profile, Weight weight) {
  if (!profile.chosen_events.empty()) tree_.add(profile, weight);
  tree_.sort();
  totals_.resize(tree_.nodes().size());
  for (std::size_t node = totals_.size(); node-- > 0;) {
    totals_[node] += tree_.nodes()[node].self[0];
    if (node > 0) totals_[tree_.nodes()[node].parent] += totals_[node];
  }
}

std::string_view FlameView::text_of(std::uint32_t node) const {
  return node == 0 ? "all" : tree_.labels()[tree_.nodes()[node].label].text;
}

Screen::Style FlameView::style_of(std::uint32_t node) const {
  switch (node == 0 ? CallTree::Kind::thread : tree_.labels()[tree_.nodes()[node].label].kind) {
    case CallTree::Kind::user: return Screen::Style::user;
    case CallTree::Kind::inlined:
    case CallTree::Kind::tail_call: return Screen::Style::inlined;
    case CallTree::Kind::kernel: return Screen::Style::kernel;
    default: return Screen::Style::other;
  }
}

std::string_view FlameView::function_at_cursor() const {
  return style_of(cursor_) == Screen::Style::other ? "" : text_of(cursor_);
}

std::uint32_t FlameView::find(const Path& path) const {
  std::uint32_t node = 0;
  for (const std::string& text : path) {
    std::uint32_t best = 0;
    for (const std::uint32_t child : tree_.children(node)) {
      if (text_of(child) == text && (best == 0 || totals_[child] > totals_[best])) best = child;
    }
    if (best == 0) break;
    node = best;
  }
  return node;
}

FlameView::Path FlameView::path_to_cursor() const {
  Path path;
  for (std::uint32_t node = cursor_; node != 0; node = tree_.nodes()[node].parent) path.emplace_back(text_of(node));
  return {path.rbegin(), path.rend()};
}

void FlameView::lay_out(const Path& zoom, int columns) {
  boxes_.clear();
  const std::uint32_t widest = find(zoom);
  for (std::uint32_t node = widest; boxes_.empty() || boxes_.back().node != 0; node = tree_.nodes()[node].parent)
    boxes_.push_back({node, 0, 0, static_cast<double>(columns)});
  std::ranges::reverse(boxes_);
  for (Box& box : boxes_) box.row = static_cast<int>(&box - boxes_.data());
  const double scale = columns / std::max(1.0, static_cast<double>(totals_[widest]));
  for (std::size_t next = boxes_.size() - 1; next < boxes_.size(); ++next) {
    Box box = boxes_[next];
    for (const std::uint32_t child : tree_.children(box.node)) {
      const double width = static_cast<double>(totals_[child]) * scale;
      if (width >= 1) boxes_.push_back({child, box.row + 1, box.left, width});
      box.left += width;
    }
  }
}

void FlameView::draw(Screen& screen, int top, int bottom, const Path& zoom,
                     const std::function<bool(std::string_view)>& matches) {
  lay_out(zoom, screen.columns());
  auto here = std::ranges::find(boxes_, cursor_, &Box::node);
  if (here == boxes_.end()) here = std::ranges::find(boxes_, cursor_ = find(zoom), &Box::node);
  top_ = top;
  first_row_ = std::clamp(first_row_, std::max(0, here->row - std::max(0, bottom - top - 1) * 2 / 3), here->row);
  for (const auto& [node, row, left, width] : boxes_) {
    if (row < first_row_ || top + row - first_row_ >= bottom) continue;
    const auto start = static_cast<int>(std::lround(left));
    const int room = static_cast<int>(std::lround(left + width)) - start;
    screen.put(top + row - first_row_, start, room, "|" + (room > 2 ? label_within(text_of(node), room - 1) : ""),
               node == cursor_          ? Screen::Style::cursor
               : matches(text_of(node)) ? Screen::Style::match
                                        : style_of(node));
  }
}

void FlameView::move(const Screen::Input& input) {
  const auto here = std::ranges::find(boxes_, cursor_, &Box::node);
  if (here == boxes_.end()) return;
  if (input.key == Screen::Input::kUp) cursor_ = tree_.nodes()[cursor_].parent;
  if (input.key == Screen::Input::kLeft && here != boxes_.begin() && here[-1].row == here->row) cursor_ = here[-1].node;
  if (input.key == Screen::Input::kRight && here + 1 != boxes_.end() && here[1].row == here->row)
    cursor_ = here[1].node;
  double widest = 0;
  for (const auto& [node, row, left, width] : boxes_) {
    const bool is_clicked = row == input.row - top_ + first_row_ && input.column >= std::lround(left) &&
                            input.column < std::lround(left + width);
    const bool is_below = node != 0 && tree_.nodes()[node].parent == here->node && width > widest;
    if (input.key == Screen::Input::kClick ? is_clicked : input.key == Screen::Input::kDown && is_below)
      std::tie(cursor_, widest) = std::pair(node, width);
  }
}

void FlameView::move_to_match(const std::function<bool(std::string_view)>& matches) {
  std::vector<std::optional<bool>> by_label(tree_.labels().size());
  std::vector<std::pair<std::uint64_t, std::uint32_t>> found;
  for (std::uint32_t node = 1; node < totals_.size(); ++node) {
    std::optional<bool>& known = by_label[tree_.nodes()[node].label];
    if (!known) known = matches(text_of(node));
    if (*known) found.emplace_back(~totals_[node], node);
  }
  std::ranges::sort(found);
  const auto here = std::ranges::find(found, cursor_, &decltype(found)::value_type::second);
  if (!found.empty()) cursor_ = found.end() - here <= 1 ? found.front().second : here[1].second;
}

}  // namespace perfsym::core
