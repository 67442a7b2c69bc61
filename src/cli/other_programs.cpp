#include "cli/other_programs.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <filesystem>

#include "base/file.h"
#include "base/parts.h"
#include "base/text.h"

namespace perfsym::core {

namespace fs = std::filesystem;

void become(std::vector<std::string> words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  for (const int signal : {SIGPIPE, SIGXFSZ}) static_cast<void>(std::signal(signal, SIG_DFL));
  execvp(pointers.front(), pointers.data());
  throw FileError(words.front(), errno);
}

std::string shell_line(std::vector<std::string> words) {
  for (std::string& word : words) {
    if (word.empty() || word.find_first_of(" \t\n'\"\\$`*?[]{}()<>|&;#~!") != std::string::npos)
      word = fmt::format("'{}'", fmt::join(split(word, '\''), "'\\''"));
  }
  return fmt::format("{}", fmt::join(words, " "));
}

bool has_browser() {
  return !environment("BROWSER").empty() || !environment("DISPLAY").empty() || !environment("WAYLAND_DISPLAY").empty();
}

void open_in_browser(const std::string& path) {
  std::error_code ignored;
  const std::string browser = environment("BROWSER");
  if (!has_browser()) return;
  const std::vector<std::string> words{browser.empty() ? "xdg-open" : browser, fs::absolute(path, ignored)};
  if (!fs::is_regular_file(path, ignored) || fork() != 0) return;
  setsid();
  const int nowhere = open("/dev/null", O_RDWR | O_CLOEXEC);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) dup2(nowhere, stream);
  try {
    become(words);
  } catch (const Error&) {
    _exit(1);
  }
}

void run_real_perf(const std::vector<std::string>& arguments) {
  // A wrapper script named perf may call us again. The variable says which ones this very call has been through.
  constexpr const char* kTrail = "PERFSYM_PERF_TRAIL";
  const std::string call = std::to_string(std::hash<std::string>()(fmt::format("{}", fmt::join(arguments, "\n"))));
  const std::string trail = environment(kTrail).starts_with(call + ":") ? environment(kTrail) : call;
  const std::vector<std::string_view> tried = split(trail, ':');
  const std::string folders = environment("PATH").empty() ? "/usr/local/bin:/usr/bin:/bin" : environment("PATH");
  for (const std::string_view folder : split(folders, ':')) {
    const std::string path = fmt::format("{}/perf", folder.empty() ? "." : folder);
    std::error_code ignored;
    if (access(path.c_str(), X_OK) != 0 || is_directory(path) || fs::equivalent(path, "/proc/self/exe", ignored) ||
        std::ranges::find(tried, path) != tried.end())
      continue;
    setenv(kTrail, fmt::format("{}:{}", trail, path).c_str(), 1);  // NOLINT(concurrency-mt-unsafe): there is one thread
    std::vector<std::string> words{path};
    words.insert(words.end(), arguments.begin(), arguments.end());
    become(words);
  }
  throw Error(fmt::format("'{}' is not a command of perfsym, and no perf was found to pass it to; see perfsym --help",
                          arguments.empty() ? "" : arguments.front()));
}

void run_python_script(const std::vector<std::string>& arguments) {
  std::error_code ignored;
  const fs::path bundled =
      fs::read_symlink("/proc/self/exe", ignored).parent_path().parent_path() / "lib/perfsym/python";
  std::string python = environment("PERFSYM_PYTHON");
  const bool uses_bundled = python.empty() && is_directory(bundled / "perfsym") && file_exists(PERFSYM_PYTHON_PROGRAM);
  if (python.empty()) python = uses_bundled ? PERFSYM_PYTHON_PROGRAM : "python3";
  constexpr const char* kStarter = R"python(import sys
sys.path[0] = sys.argv.pop(1)
try:
    from perfsym._perf_script import main
except ImportError as error:
    sys.exit(f"perfsym: -s needs the Python module perfsym; install its wheel, or set PERFSYM_PYTHON ({error})")
main(sys.argv[1:]))python";
  std::vector<std::string> words{python, "-c", kStarter, uses_bundled ? bundled.string() : "/dev/null"};
  words.insert(words.end(), arguments.begin(), arguments.end());
  try {
    become(words);
  } catch (const FileError& error) {
    throw Error(
        fmt::format("-s needs Python with the module perfsym; install python3 and perfsym's wheel ({})", error.what()));
  }
}

}  // namespace perfsym::core
