#pragma once

#include "cli/options/command_line.h"
#include "session/session.h"

namespace perfsym::core {

/// The options that the commands share.
struct InputOptions {
  InputOptions();

  /// -i and how to read it.
  void declare_input(CommandLine& line, bool has_input_option = true);
  /// Where binaries and symbols are.
  void declare_search(CommandLine& line);
  void declare_stacks(CommandLine& line);
  void declare_filters(CommandLine& line);
  void declare_pids(CommandLine& line);
  /// All of the above.
  void declare(CommandLine& line, bool has_input_option = true);

  /// Applies --time in percent, which needs the recording's first and last time. Throws Error.
  void complete(Session& opened) const;

  SessionOptions session;
  bool is_strict = false;
  std::vector<std::pair<double, double>> time_shares;

 private:
  void add_times(const std::string& text);
};

}  // namespace perfsym::core
