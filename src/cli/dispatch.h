#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace perfsym::core {

/// Runs the command that the arguments name, or hands them to perf. Returns the exit status. Throws Error.
int run_perfsym(std::string_view program, const std::vector<std::string>& given);

}  // namespace perfsym::core
