#include "cli/browser/screen.h"

#include <clocale>
#include <csignal>
#define NCURSES_NOMACROS
#include <curses.h>
#include <fmt/format.h>
#include <langinfo.h>
#include <termios.h>
#include <unistd.h>

#include <map>
#include <tuple>

#include "base/file.h"
#include "base/shared_library.h"
#include "base/short_names.h"

namespace perfsym::core {
namespace {

struct Curses {
  SharedLibrary library{parts::kTerminal, "libncursesw.so.6"};
  PERFSYM_IMPORT(library, newterm);
  PERFSYM_IMPORT(library, endwin);
  PERFSYM_IMPORT(library, cbreak);
  PERFSYM_IMPORT(library, noecho);
  PERFSYM_IMPORT(library, keypad);
  PERFSYM_IMPORT(library, curs_set);
  PERFSYM_IMPORT(library, set_escdelay);
  PERFSYM_IMPORT(library, mousemask);
  PERFSYM_IMPORT(library, mouseinterval);
  PERFSYM_IMPORT(library, getmouse);
  PERFSYM_IMPORT(library, start_color);
  PERFSYM_IMPORT(library, use_default_colors);
  PERFSYM_IMPORT(library, init_pair);
  PERFSYM_IMPORT(library, tigetnum);
  PERFSYM_IMPORT(library, getmaxx);
  PERFSYM_IMPORT(library, getmaxy);
  PERFSYM_IMPORT(library, werase);
  PERFSYM_IMPORT(library, wattrset);
  PERFSYM_IMPORT(library, mvwaddstr);
  PERFSYM_IMPORT(library, wtimeout);
  PERFSYM_IMPORT(library, wgetch);
  WINDOW** whole = library.function<WINDOW*>("stdscr");
};

const Curses& curses() {
  static const Curses loaded;
  return loaded;
}

constexpr std::array kFatalSignals{SIGINT,  SIGTERM, SIGHUP,  SIGQUIT, SIGUSR1,
                                   SIGUSR2, SIGSEGV, SIGABRT, SIGBUS,  SIGALRM};

void restore_terminal(int signal) {
  curses().endwin();  // NOLINT(bugprone-signal-handler): ncurses does the same in its own handlers
  static_cast<void>(std::signal(signal, SIG_DFL));
  static_cast<void>(std::raise(signal));
}

}  // namespace

struct Screen::Window {
  WINDOW* whole = nullptr;
  bool has_colors = false;
  bool is_utf8 = false;
  std::array<struct sigaction, kFatalSignals.size()> earlier{};
};

void Screen::require_terminal(std::string_view otherwise) {
  if (isatty(STDIN_FILENO) == 0 || isatty(STDOUT_FILENO) == 0)
    throw Error(fmt::format("this needs a terminal; without one, use {}", otherwise));
}

Screen::Screen() : window_(std::make_unique<Window>()) {
  const Curses& call = curses();
  // NOLINTBEGIN(concurrency-mt-unsafe): no other thread uses the locale
  static_cast<void>(std::setlocale(LC_CTYPE, ""));
  window_->is_utf8 = std::string_view(nl_langinfo(CODESET)) == "UTF-8";
  // NOLINTEND(concurrency-mt-unsafe)
  if (call.newterm(nullptr, stdout, stdin) == nullptr)
    throw Error(fmt::format("TERM: '{}' is no terminal that this machine knows", environment("TERM")));
  window_->whole = *call.whole;
  struct sigaction action{};
  action.sa_handler = restore_terminal;
  for (std::size_t index = 0; index < kFatalSignals.size(); ++index)
    sigaction(kFatalSignals[index], &action, &window_->earlier[index]);
  call.cbreak();
  call.noecho();
  call.keypad(window_->whole, true);
  call.curs_set(0);
  call.set_escdelay(25);
  call.mousemask(BUTTON1_PRESSED | BUTTON4_PRESSED | BUTTON5_PRESSED, nullptr);
  call.mouseinterval(0);
  window_->has_colors = environment("NO_COLOR").empty() && call.tigetnum("colors") >= 8 && call.start_color() == OK;
  if (!window_->has_colors) return;
  call.use_default_colors();
  const bool has_many = call.tigetnum("colors") >= 256;
  for (const auto& [style, few, many] : {std::tuple(Style::match, COLOR_MAGENTA, 213),
                                         {Style::user, COLOR_YELLOW, 215},
                                         {Style::inlined, COLOR_GREEN, 151},
                                         {Style::kernel, COLOR_CYAN, 117},
                                         {Style::other, COLOR_WHITE, 250}})
    call.init_pair(static_cast<short>(style), static_cast<short>(has_many ? 16 : COLOR_BLACK),
                   static_cast<short>(has_many ? many : few));
}

Screen::~Screen() {
  curses().endwin();
  for (std::size_t index = 0; index < kFatalSignals.size(); ++index)
    sigaction(kFatalSignals[index], &window_->earlier[index], nullptr);
}

int Screen::rows() const { return curses().getmaxy(window_->whole); }
int Screen::columns() const { return curses().getmaxx(window_->whole); }
void Screen::clear() { curses().werase(window_->whole); }

void Screen::put(int row, int column, int width, std::string_view text, Style style) {
  std::string shown;
  std::size_t left = std::max(width, 0);
  while (!text.empty()) {
    const std::string_view whole =
        text.substr(0, std::max(1, std::countl_one(static_cast<unsigned char>(text.front()))));
    text.remove_prefix(whole.size());
    const std::size_t columns = display_width(whole);
    if (columns > left) break;
    left -= columns;
    shown +=
        whole.size() == 1 || window_->is_utf8 ? std::string(whole) : std::string(columns, whole == "…" ? '~' : '?');
  }
  attr_t looks = style == Style::cursor ? A_REVERSE | A_BOLD : style == Style::heading ? A_BOLD : A_NORMAL;
  if (style >= Style::match)
    looks = window_->has_colors     ? static_cast<attr_t>(style) << NCURSES_ATTR_SHIFT
            : style == Style::match ? A_UNDERLINE | A_BOLD
                                    : A_NORMAL;
  curses().wattrset(window_->whole, static_cast<int>(looks));
  curses().mvwaddstr(window_->whole, row, column, shown.append(left, ' ').c_str());
}

Screen::Input Screen::next_input(int timeout) {
  curses().wtimeout(window_->whole, timeout);
  const int key = curses().wgetch(window_->whole);
  if (MEVENT mouse{}; key == KEY_MOUSE && curses().getmouse(&mouse) == OK) {
    if ((mouse.bstate & BUTTON1_PRESSED) != 0) return {Input::kClick, mouse.y, mouse.x};
    return {(mouse.bstate & BUTTON4_PRESSED) != 0   ? Input::kUp
            : (mouse.bstate & BUTTON5_PRESSED) != 0 ? Input::kDown
                                                    : Input::kNone};
  }
  // A terminal that has gone gives no key, and at once.
  if (termios settings{}; key == ERR && tcgetattr(STDIN_FILENO, &settings) != 0) throw Error("the terminal has gone");
  static const std::map<int, int> names{{ERR, Input::kNone},           {KEY_UP, Input::kUp},
                                        {KEY_DOWN, Input::kDown},      {KEY_LEFT, Input::kLeft},
                                        {KEY_RIGHT, Input::kRight},    {KEY_PPAGE, Input::kPageUp},
                                        {KEY_NPAGE, Input::kPageDown}, {KEY_BACKSPACE, Input::kBackspace},
                                        {127, Input::kBackspace},      {KEY_ENTER, Input::kEnter},
                                        {KEY_RESIZE, Input::kResize}};
  return {names.contains(key) ? names.at(key) : key};
}

}  // namespace perfsym::core
