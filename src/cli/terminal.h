#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace perfsym::core {

/// A line on standard error, made safe for a terminal.
void tell(std::string_view message);
/// Shows what is going on in one line that is rewritten, once a run has become long and only on a terminal.
void show_progress(std::string_view activity, double share);
void clear_progress();
/// 0 if standard output is no terminal and COLUMNS is not set.
std::size_t terminal_width();

/// Ctrl-C also reaches the recorder that feeds a pipe, which then ends in good order. A second one ends this process.
void outlast_first_interruption();

/// Runs a program's work with its signals and errors handled, and exits with its result or with a failure.
[[noreturn]] void run_and_exit(const std::function<int()>& work);
/// Exits without freeing what the process has built, which would take a tenth of a run.
[[noreturn]] void exit_quickly(int status);

}  // namespace perfsym::core
