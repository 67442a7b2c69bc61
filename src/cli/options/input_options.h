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

  /// Turns on the inferences that the user has not turned off, for a result that a person reads.
  void infer_by_default();

  SessionOptions session;
  bool is_strict = false;

 private:
  void add_times(const std::string& text);
  void declare_inference(CommandLine& line, const std::string& name, std::string_view help, bool& is_on);

  std::vector<bool*> unchosen_inferences_;
};

}  // namespace perfsym::core
