#pragma once

#include "options/command_line.h"
#include "query/question.h"
#include "session/session.h"

namespace perfsym::core {

/// What an export is to be.
struct ExportOptions {
  std::string format = "folded";
  std::optional<Weight> weight;
  bool marks_cut = false;
  std::string binary;
  std::optional<bool> has_file_offsets;
  std::string title;
};

/// All that a command or a caller of the library asks for. Each option is declared here, once for both.
struct Request {
  /// How many recordings -i takes.
  enum class Inputs : std::uint8_t { none, one, repeated, listed };

  Request();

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
  /// What only that kind of question has.
  void declare_question(CommandLine& line, Question::Kind kind);
  void declare_export(CommandLine& line);
  void declare_weight(CommandLine& line);
  void declare_source(CommandLine& line);
  void declare_source_map(CommandLine& line);

  /// `pattern` names a file, or else all that match it. Throws Error.
  void add_recordings(const std::string& pattern);
  void set_recordings(std::vector<std::string> paths) { recordings_ = std::move(paths); }
  /// At least one.
  [[nodiscard]] std::vector<std::string> recordings() const {
    return recordings_.empty() ? std::vector{session.input} : recordings_;
  }

  /// Turns on the inferences that the user has not turned off, for a result that a person reads.
  void infer_by_default();
  /// For a table, in which the kernel's and the libraries' ways to wait would take all of Self.
  void charge_waits_to_askers();

  SessionOptions session;
  Question question;
  ExportOptions exported;
  std::vector<std::string> earlier;  ///< The recordings of one side of a comparison.
  bool is_strict = false;

 private:
  void add_times(const std::string& text);
  void declare_inference(CommandLine& line, const std::string& name, std::string_view help, bool& is_on);

  std::vector<std::string> recordings_;
  bool shows_scheduler_ = false;
  std::set<std::string> chosen_inferences_;
};

}  // namespace perfsym::core
