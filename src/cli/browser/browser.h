#pragma once

#include <re2/re2.h>

#include "cli/browser/flame_view.h"
#include "cli/browser/listing.h"

namespace perfsym::core {

/// Shows a profile in the terminal, and follows the user's keys. It draws the answers of the query layer.
class Browser {
 public:
  struct Subject {
    Question question;                                    ///< What the command line has asked.
    std::vector<std::string> options;                     ///< The words with which other commands read the same.
    std::function<std::string(std::size_t width)> waits;  ///< Throws Error.
    bool is_live = false;
  };

  explicit Browser(Subject subject);

  /// Its stacks are unedited, and it must stay until the next.
  void show(const Profile& profile);
  void draw(Screen& screen);
  /// False once the user leaves.
  bool press(const Screen::Input& input);
  /// Whether a key would be part of a search.
  [[nodiscard]] bool is_typing() const { return is_typing_; }

  std::string note;             ///< In place of the hints, until the next key.
  std::string printed_command;  ///< For when the screen has gone.

 private:
  enum class View : std::uint8_t { flame, neighbours, functions, threads, source, waits, help };
  /// What undoing goes back to.
  struct State {
    View view = View::flame;
    StackEdits edits;
    FlameView::Path zoom;
    std::string function;
  };

  [[nodiscard]] const State& state() const { return history_.back(); }
  void change(State next);
  void forget_answers(bool edits_changed);
  const Profile& edited();
  FlameView& flame();
  Listing& listing(std::size_t width);
  [[nodiscard]] std::vector<Question> questions();
  [[nodiscard]] std::string pointed_function();
  [[nodiscard]] bool matches(std::string_view text) const;
  [[nodiscard]] std::string command();
  [[nodiscard]] std::string status();
  void draw_listing(Screen& screen, int top, int bottom);
  void type(int key);
  void step_to_match();
  void transform(int key);
  void move(const Screen::Input& input);
  void pick();

  Subject subject_;
  const Profile* profile_ = nullptr;
  std::vector<State> history_;
  std::optional<Profile> edited_;
  std::optional<FlameView> flame_;
  FlameView::Path flame_cursor_;
  std::optional<Listing> listing_;
  std::optional<Whole> whole_;
  std::size_t listed_width_ = 0;
  std::optional<int> line_;
  int first_line_ = 0;
  int page_ = 1;
  std::string search_;
  std::unique_ptr<RE2> pattern_;
  bool is_typing_ = false;
};

}  // namespace perfsym::core
