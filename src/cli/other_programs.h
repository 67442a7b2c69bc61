#pragma once

#include <string>
#include <vector>

namespace perfsym::core {

/// Does nothing where there is no browser, and does not wait for it.
void open_in_browser(const std::string& path);

// These replace the process, or throw Error.

/// The first word is looked for on PATH.
[[noreturn]] void become(std::vector<std::string> words);
/// The first perf on PATH that does not lead back here.
[[noreturn]] void run_real_perf(const std::vector<std::string>& arguments);
/// `arguments` are those of `script`.
[[noreturn]] void run_python_script(const std::vector<std::string>& arguments);

bool has_browser();
/// As a shell would take them.
std::string shell_line(std::vector<std::string> words);

}  // namespace perfsym::core
