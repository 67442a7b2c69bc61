#pragma once

#include <string>
#include <vector>

/// These replace the process, or throw Error.
namespace perfsym::core {

/// The first perf on PATH that does not lead back here.
[[noreturn]] void run_real_perf(const std::vector<std::string>& arguments);
/// `arguments` are those of `script`.
[[noreturn]] void run_python_script(const std::vector<std::string>& arguments);

}  // namespace perfsym::core
