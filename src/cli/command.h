#pragma once

#include <memory>
#include <optional>
#include <span>

#include "cli/analysis.h"
#include "options/output_path.h"

namespace perfsym::core {

class Command {
 public:
  virtual ~Command() = default;
  /// The options write to this object.
  virtual void declare(CommandLine& line) = 0;
  /// Returns the exit status. Throws Error.
  virtual int run(const std::vector<std::string>& arguments) = 0;

 protected:
  void declare_output(CommandLine& line, std::string_view help = "Write to this file (default: standard output)") {
    line.option("-o,--output", "FILE", help, output_path_.setter());
  }
  /// Without the option, the output's ending decides.
  void declare_format(CommandLine& line, bool& is_json) const {
    line.choice("--format", "text|jsonl", "For people (default) or for programs",
                [&is_json](const std::string& word) { is_json = word == "jsonl"; });
    line.default_by_ending("--format", output_path_.path, {{".jsonl", "jsonl"}});
  }
  /// Through the pager, if it is too long for the terminal that it goes to.
  void write_for_people(const std::string& text) const;
  /// Before the work, so that a bad path fails at once.
  OutputFile& open_output(const std::vector<std::string>& inputs, const OutputKind& kind = {}) {
    return *(output_ = output_path_.open(kind, inputs));
  }

  Request input_;
  OutputPath output_path_;
  std::unique_ptr<OutputFile> output_;
  std::optional<Analysis> analysis_;  ///< A member, so that the process can exit without taking it apart.
};

struct CommandEntry {
  /// With the options of `command` declared.
  [[nodiscard]] CommandLine line_for(Command& command) const {
    CommandLine line("perfsym " + std::string(name), summary);
    command.declare(line);
    return line;
  }

  std::string_view name;
  std::string_view summary;
  std::unique_ptr<Command> (*make)();
};

std::span<const CommandEntry> all_commands();

std::unique_ptr<Command> make_addr2line_command();
std::unique_ptr<Command> make_annotate_command();
std::unique_ptr<Command> make_archive_command();
std::unique_ptr<Command> make_browse_command();
std::unique_ptr<Command> make_buildid_list_command();
std::unique_ptr<Command> make_compact_command();
std::unique_ptr<Command> make_compare_command();
std::unique_ptr<Command> make_diff_command();
std::unique_ptr<Command> make_disasm_command();
std::unique_ptr<Command> make_doctor_command();
std::unique_ptr<Command> make_explain_command();
std::unique_ptr<Command> make_export_command();
std::unique_ptr<Command> make_flamegraph_command();
std::unique_ptr<Command> make_help_command();
std::unique_ptr<Command> make_latency_command();
std::unique_ptr<Command> make_maps_command();
std::unique_ptr<Command> make_report_command();
std::unique_ptr<Command> make_run_command();
std::unique_ptr<Command> make_script_command();
std::unique_ptr<Command> make_stacks_command();
std::unique_ptr<Command> make_top_command();
std::unique_ptr<Command> make_view_command();
std::unique_ptr<Command> make_waits_command();

}  // namespace perfsym::core
