#include "cli/browser/browser.h"

#include <fmt/format.h>

#include <climits>
#include <map>

#include "base/error.h"
#include "base/text.h"
#include "cli/other_programs.h"
#include "output/wording.h"
#include "query/edited_profile.h"
#include "query/ranking.h"

namespace perfsym::core {
namespace {

using Input = Screen::Input;

constexpr std::array<std::string_view, 6> kTabs{" 1 Flame ",   " 2 Callers ", " 3 Functions ",
                                                " 4 Threads ", " 5 Source ",  " 6 Waits "};
constexpr int kFirstRow = 2;
constexpr std::string_view kHelp =
    R"(1 to 6      the flame graph, callers and callees, functions, threads, source, waits
Arrows      move; so do the mouse and Page Up and Down
Enter       zoom to a box, or open the callers of a function or a thread's stacks
Escape      zoom out, or close this
/  n        search by a pattern; go to the next match
f  i        keep only, or drop, the stacks with this function
s  h        start stacks at this function; charge it to its callers
r  R        hide libraries and runtimes; fold recursion
u           undo
p           print the command that gives these figures
q           leave)";
constexpr std::string_view kLiveHelp = "Space       pause, or go on\nw           write what is shown as a recording";

/// A pattern for that text alone, as people would write it.
std::string exactly(std::string_view text) {
  std::string pattern = "^";
  for (const char letter : text)
    (pattern += std::string_view(R"(\^$.*+?()[]{}|)").find(letter) == std::string_view::npos ? "" : "\\") += letter;
  return pattern + "$";
}

}  // namespace

Browser::Browser(Subject subject) : subject_(std::move(subject)), history_{{.edits = subject_.question.edits}} {
  history_.back().edits.charges_askers = false;
}

void Browser::forget_answers(bool edits_changed) {
  listing_.reset();
  if (!edits_changed) return;
  if (flame_) flame_cursor_ = flame_->path_to_cursor();
  flame_.reset();
  edited_.reset();
  whole_.reset();
}

void Browser::show(const Profile& profile) {
  forget_answers(true);
  profile_ = &profile;
}

void Browser::change(State next) {
  // A table of waits shows who asked for them.
  next.edits.charges_askers = subject_.question.edits.charges_askers && next.view == View::functions;
  forget_answers(next.edits != state().edits);
  if (next.view != state().view || next.function != state().function) line_.reset();
  history_.push_back(std::move(next));
}

const Profile& Browser::edited() {
  if (state().edits.empty()) return *profile_;
  if (!edited_) edit_stacks(edited_.emplace(*profile_), state().edits);
  return edited_ ? *edited_ : *profile_;
}

FlameView& Browser::flame() {
  if (flame_) return *flame_;
  FlameView& made = flame_.emplace(edited(), subject_.question.weight);
  made.move_to(flame_cursor_);
  return made;
}

std::vector<Question> Browser::questions() {
  constexpr std::size_t kMostRows = 500;
  Question question{
      .subject = state().function, .weight = subject_.question.weight, .most_rows = kMostRows, .context_lines = 2};
  if (is_one_of(state().view, View::neighbours, View::source) && question.subject.empty()) {
    const Answer costliest = sum_up(edited(), {.most_rows = 1});
    for (const Table::Row& row : costliest.tables.front().rows()) question.subject = row.text("function");
  }
  std::vector<Question> all(state().view == View::neighbours ? 2 : 1, question);
  if (state().view == View::neighbours)
    std::tie(all[0].shape, all[1].shape) = std::pair(Question::Shape::callers, Question::Shape::callees);
  if (state().view == View::threads) all[0].keys = SortKeys::parse("thread");
  if (state().view == View::functions) all[0].keys = subject_.question.keys;
  if (state().view == View::source) all[0].kind = Question::Kind::annotate;
  return all;
}

Listing& Browser::listing(std::size_t width) {
  if (listing_ && listed_width_ == width) return *listing_;
  listed_width_ = width;
  Listing& made = listing_.emplace();
  if (state().view == View::help) {
    made.add(kHelp);
    made.add(subject_.is_live ? kLiveHelp : "");
  } else if (state().view == View::waits) {
    try {
      made.add(subject_.waits(width));
    } catch (const Error& error) {
      made.add(error.what());
    }
  } else if (!profile_->chosen_events.empty()) {
    for (const Question& question : questions()) {
      made.add(edited(), question, width);
      made.add("\n");
    }
  }
  return made;
}

std::string Browser::pointed_function() {
  if (state().view == View::flame)
    return std::string(flame().function_at_cursor().empty() ? state().function : flame().function_at_cursor());
  const auto line = static_cast<std::size_t>(line_.value_or(0));
  const bool is_on_row = state().view != View::threads && listing_ && line < listing_->lines.size() &&
                         !listing_->lines[line].subject.empty();
  return is_on_row ? listing_->lines[line].subject : state().function;
}

bool Browser::matches(std::string_view text) const {
  return pattern_ && RE2::PartialMatch({text.data(), text.size()}, *pattern_);
}

std::string Browser::command() {
  std::vector<std::string> options = subject_.options;
  const StackEdits& edits = state().edits;
  const StackEdits& given = subject_.question.edits;
  for (const auto& [name, list] : {std::pair("--focus", &StackEdits::focus),
                                   {"--ignore", &StackEdits::ignore},
                                   {"--show-from", &StackEdits::show_from},
                                   {"--hide", &StackEdits::hide}}) {
    for (const std::string& pattern : std::span(edits.*list).subspan((given.*list).size()))
      options.insert(options.end(), {name, pattern});
  }
  if (edits.hides_runtime && !given.hides_runtime) options.emplace_back("--hide-runtime");
  if (edits.folds_recursion && !given.folds_recursion) options.emplace_back("--fold-recursion");
  const std::string subject = profile_->chosen_events.empty() ? "" : questions().front().subject;
  const std::array<std::vector<std::string>, kTabs.size() + 1> starts{{{"flamegraph"},
                                                                       {"report", "--callers", subject},
                                                                       {"report"},
                                                                       {"report", "--sort", "thread"},
                                                                       {"annotate", subject},
                                                                       {"waits"},
                                                                       {"help"}}};
  std::vector<std::string> words = starts.at(static_cast<std::size_t>(state().view));
  std::ranges::copy(state().view == View::waits ? subject_.options : options, std::back_inserter(words));
  return "perfsym " + shell_line(words);
}

std::string Browser::status() {
  if (is_typing_) return "/" + search_;
  if (!note.empty()) return note;
  if (state().view != View::flame || !whole_) return "? lists the keys, and q leaves";
  const auto [self, total] = flame().cost_at_cursor();
  const std::uint64_t all = whole_->all.by(subject_.question.weight);
  return fmt::format("{} ({}), self {}: {}", percentage(total, all),
                     amount(total, unit_of(whole_->event, subject_.question.weight)), percentage(self, all),
                     flame().text_at_cursor());
}

void Browser::draw_listing(Screen& screen, int top, int bottom) {
  const Listing& shown = listing(static_cast<std::size_t>(screen.columns()));
  const auto count = static_cast<int>(shown.lines.size());
  page_ = std::max(1, bottom - top);
  const int line = std::clamp(line_.value_or(static_cast<int>(shown.costliest)), 0, std::max(0, count - 1));
  first_line_ = std::clamp(line_ ? first_line_ : std::max(0, line - page_ / 2), std::max(0, line - page_ + 1), line);
  line_ = line;
  for (int at = first_line_; at < std::min(count, first_line_ + page_); ++at) {
    const auto& [text, subject] = shown.lines[at];
    screen.put(top + at - first_line_, 0, screen.columns(), text,
               at == line && state().view != View::help    ? Screen::Style::cursor
               : matches(subject.empty() ? text : subject) ? Screen::Style::match
                                                           : Screen::Style::plain);
  }
}

void Browser::draw(Screen& screen) {
  screen.clear();
  int column = 0;
  for (const std::string_view& tab : kTabs) {
    const auto width = static_cast<int>(tab.size());
    screen.put(0, column, std::min(width, screen.columns() - column), tab,
               &tab - kTabs.data() == static_cast<int>(state().view) ? Screen::Style::cursor : Screen::Style::heading);
    column += width;
  }
  screen.put(0, column, screen.columns() - column, " ? Keys");
  if (state().view == View::flame) {
    if (!whole_ && !profile_->chosen_events.empty())
      whole_ = Columns(edited(), {profile_->chosen_events.front()}).wholes.front();
    screen.put(1, 0, screen.columns(), whole_ ? summary_of(*whole_) : "There are no samples.");
    flame().draw(screen, kFirstRow, screen.rows() - 1, state().zoom,
                 [this](std::string_view text) { return matches(text); });
  } else {
    draw_listing(screen, 1, screen.rows() - 1);
  }
  screen.put(screen.rows() - 1, 0, screen.columns(), printable(status()), Screen::Style::heading);
}

void Browser::step_to_match() {
  if (state().view == View::flame) {
    flame().move_to_match([this](std::string_view text) { return matches(text); });
    return pick();
  }
  const std::vector<Listing::Line>& lines = listing(listed_width_).lines;
  for (std::size_t step = 1, from = line_.value_or(0); step <= lines.size(); ++step) {
    const Listing::Line& line = lines[(from + step) % lines.size()];
    if (!matches(line.subject.empty() ? line.text : line.subject)) continue;
    line_ = static_cast<int>(&line - lines.data());
    return;
  }
}

void Browser::type(int key) {
  if (key == Input::kEscape) search_.clear();
  if (key == Input::kBackspace && !search_.empty()) search_.pop_back();
  if (key >= ' ' && key <= UCHAR_MAX) search_ += static_cast<char>(key);
  is_typing_ = key != Input::kEnter && key != Input::kEscape;
  pattern_ = search_.empty() ? nullptr : std::make_unique<RE2>(search_, RE2::Quiet);
  if (key != Input::kEnter || !pattern_) return;
  if (!pattern_->ok()) note = "Not a pattern: " + pattern_->error();
  if (!pattern_->ok() || !whole_) return step_to_match();
  Profile focused = edited();
  edit_stacks(focused, {.focus = {search_}});
  const Weight weight = subject_.question.weight;
  const Whole found = Columns(focused, {focused.chosen_events.front()}).wholes.front();
  note = fmt::format("{} matches {}; n goes on", search_,
                     percentage(found.all.by(weight) - found.left_out.by(weight), whole_->all.by(weight)));
  step_to_match();
}

void Browser::transform(int key) {
  State next = state();
  const std::string function = pointed_function();
  StackEdits& edits = next.edits;
  if (key == 'r' || key == 'R') {
    (key == 'r' ? edits.hides_runtime : edits.folds_recursion) = true;
  } else if (function.empty()) {
    note = "Move to a function first.";
    return;
  } else {
    (key == 'f'   ? edits.focus
     : key == 'i' ? edits.ignore
     : key == 's' ? edits.show_from
                  : edits.hide)
        .push_back(exactly(function));
  }
  next.zoom.clear();
  change(next);
}

void Browser::pick() {
  State next = state();
  if (next.view == View::flame) {
    next.zoom = flame().path_to_cursor();
  } else if (next.view == View::threads && listing_ && line_ && *line_ < std::ssize(listing_->lines)) {
    next = {View::flame, next.edits, {listing_->lines[*line_].subject}};
  } else if (next.view != View::source) {
    next = {View::neighbours, next.edits, next.zoom, pointed_function()};
  }
  change(next);
}

void Browser::move(const Screen::Input& input) {
  if (state().view == View::flame) {
    flame().move(input);
    return input.key == Input::kClick ? pick() : void();
  }
  const std::map<int, int> steps{
      {Input::kUp, -1}, {Input::kDown, 1}, {Input::kPageUp, -page_}, {Input::kPageDown, page_}};
  if (steps.contains(input.key)) line_ = line_.value_or(0) + steps.at(input.key);
  if (input.key == Input::kClick) line_ = first_line_ + input.row - 1;
}

bool Browser::press(const Screen::Input& input) {
  int key = input.key;
  if (key == Input::kNone || key == Input::kResize) return true;
  note.clear();
  if (is_typing_) {
    type(key);
    return true;
  }
  for (int tab = 0, column = 0;
       input.key == Input::kClick && input.row == 0 && input.column >= column && tab <= std::ssize(kTabs); ++tab) {
    key = tab < std::ssize(kTabs) ? '1' + tab : '?';
    column += static_cast<int>(kTabs[tab % kTabs.size()].size());
  }
  const bool closes_help = key == Input::kEscape && state().view == View::help;
  if ((key >= '1' && key < '1' + std::ssize(kTabs)) || key == '?') {
    change({key == '?' ? View::help : static_cast<View>(key - '1'), state().edits, state().zoom, pointed_function()});
  } else if ((key == 'u' || key == Input::kBackspace || closes_help) && history_.size() > 1) {
    forget_answers(history_.rbegin()[1].edits != state().edits);
    if (history_.rbegin()[1].view != state().view) line_.reset();
    history_.pop_back();
  } else if (key == Input::kEscape) {
    change({state().view, state().edits, {}, state().function});
  } else if (key == '/') {
    is_typing_ = true;
    search_.clear();
  } else if (is_one_of(key, 'f', 'i', 's', 'h', 'r', 'R')) {
    transform(key);
  } else if (key == 'p') {
    note = printed_command = command();
  } else {
    key == 'n' ? step_to_match() : key == Input::kEnter ? pick() : move(input);
  }
  return key != 'q';
}

}  // namespace perfsym::core
