#include "cli/command.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <csignal>

#include "cli/run/process.h"

namespace perfsym::core {

void Command::write_for_people(const std::string& text) const {
  winsize size{};
  const bool is_long = output_path_.is_standard_output() && isatty(STDIN_FILENO) != 0 &&
                       ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row > 0 &&
                       std::ranges::count(text, '\n') >= size.ws_row;
  if (!is_long) return output_->write(text);
  const File content = File::scratch();
  content.write(as_bytes(text));
  content.seek(0);
  // An empty PAGER asks for none.
  constexpr const char* kPager =
      R"(export LESS="${LESS-FRX}"; pager=${PAGER-$(command -v less)}; eval "exec ${pager:-cat}")";
  Process pager = Process::start_helper({"/bin/sh", "-c", kPager}, {{0, &content}}, false);
  const auto earlier = std::signal(SIGINT, SIG_IGN);
  constexpr int kCannotRun = 126;
  if (const int status = pager.status(true).value_or(0); status == kCannotRun || status == kCannotRun + 1)
    output_->write(text);
  static_cast<void>(std::signal(SIGINT, earlier));
}

}  // namespace perfsym::core
