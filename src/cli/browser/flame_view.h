#pragma once

#include "cli/browser/screen.h"
#include "query/call_tree.h"

namespace perfsym::core {

/// A flame graph in rows of letters.
class FlameView {
 public:
  using Path = std::vector<std::string>;

  FlameView(const Profile& profile, Weight weight);

  /// Draws it into the rows from `top` to before `bottom`, with the box at `zoom` across all columns.
  void draw(Screen& screen, int top, int bottom, const Path& zoom,
            const std::function<bool(std::string_view)>& matches);
  /// By an arrow or a click, among the boxes that were drawn.
  void move(const Screen::Input& input);
  /// To the heaviest box that matches, after that at the cursor.
  void move_to_match(const std::function<bool(std::string_view)>& matches);

  [[nodiscard]] Path path_to_cursor() const;
  void move_to(const Path& path) { cursor_ = find(path); }
  /// "" for what is no function.
  [[nodiscard]] std::string_view function_at_cursor() const;
  /// Its Self and its Total.
  [[nodiscard]] std::pair<std::uint64_t, std::uint64_t> cost_at_cursor() const {
    return {tree_.nodes()[cursor_].self[0], totals_[cursor_]};
  }
  [[nodiscard]] std::string_view text_of(std::uint32_t node) const;
  [[nodiscard]] std::string_view text_at_cursor() const { return text_of(cursor_); }

 private:
  struct Box {
    std::uint32_t node = 0;
    int row = 0;
    double left = 0;
    double width = 0;
  };

  [[nodiscard]] std::uint32_t find(const Path& path) const;
  [[nodiscard]] Screen::Style style_of(std::uint32_t node) const;
  void lay_out(const Path& zoom, int columns);

  CallTree tree_{CallTree::Style::annotated};
  std::vector<std::uint64_t> totals_;
  std::vector<Box> boxes_;  ///< Row by row.
  std::uint32_t cursor_ = 0;
  int first_row_ = 0;
  int top_ = 0;
};

}  // namespace perfsym::core
