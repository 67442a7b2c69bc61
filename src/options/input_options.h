#pragma once

#include "options/command_line.h"
#include "query/stack_edits.h"
#include "session/session.h"
#include "symbols/source_files.h"

namespace perfsym::core {

/// The options that the commands share.
struct InputOptions {
  /// How many recordings -i takes.
  enum class Inputs : std::uint8_t { none, one, repeated, listed };

  InputOptions();

  /// -i and how to read it.
  void declare_input(CommandLine& line, Inputs inputs = Inputs::one);
  /// Where binaries and symbols are.
  void declare_search(CommandLine& line);
  void declare_stacks(CommandLine& line);
  void declare_filters(CommandLine& line);
  void declare_pids(CommandLine& line);
  /// All of the above.
  void declare(CommandLine& line, Inputs inputs = Inputs::one);
  /// The same and the transforms, for a command that sums or exports.
  void declare_query(CommandLine& line, Inputs inputs);

  /// `pattern` names a file, or else all that match it. Throws Error.
  void add_recordings(const std::string& pattern);
  /// At least one.
  [[nodiscard]] std::vector<std::string> recordings() const {
    return recordings_.empty() ? std::vector{session.input} : recordings_;
  }

  /// Turns on the inferences that the user has not turned off, for a result that a person reads.
  void infer_by_default();
  /// For a table, in which the kernel's and the libraries' ways to wait would take all of Self.
  void charge_waits_to_askers();

  SessionOptions session;
  StackEdits edits;
  bool is_strict = false;

 private:
  void add_times(const std::string& text);
  void declare_inference(CommandLine& line, const std::string& name, std::string_view help, bool& is_on);

  std::vector<std::string> recordings_;
  bool shows_scheduler_ = false;
  std::vector<bool*> unchosen_inferences_;
};

void declare_source_map(CommandLine& line, SourceMap& map);

}  // namespace perfsym::core
