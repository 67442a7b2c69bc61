#include <fmt/format.h>

#include <filesystem>

#include "cli/command.h"
#include "cli/jit_folder.h"
#include "cli/terminal.h"
#include "output/wording.h"
#include "streams/compactor.h"

namespace perfsym::core {
namespace {

class CompactCommand : public Command {
 public:
  void declare(CommandLine& line) override {
    line.examples = {"perfsym compact -o small.data",
                     "perf record --call-graph dwarf,65528 -o - ./myapp | perfsym compact -i - -o perf.data"};
    output_path_ = {"compact.data"};
    declare_output(line, "The new recording (default: compact.data)");
    line.flag("--keep-failed", "Keep the dumps that could not be unwound for want of a file", keeps_failed_);
    input_.declare_input(line);
    input_.declare_search(line);
  }

  int run(const std::vector<std::string>& /*arguments*/) override {
    if (output_path_.is_standard_output()) throw UsageError("a recording's header is written last; give -o FILE");
    Compactor::prepare_options(input_.session.samples, input_.session.stacks);
    const bool replaces = file_exists(output_path_.path);
    OutputFile& output = open_output(input_.recordings(), kRecordingOutput);
    Analysis& analysis = analysis_.emplace(input_);
    Compactor compactor(analysis.session().recording(), analysis.code(), keeps_failed_, output);
    analysis.run(compactor);
    // What was unwound by a file that has changed meanwhile must not pass for finished.
    analysis.code().finder.check_unchanged();
    compactor.finish();
    // Pids repeat, so the maps of the recording that was there must not name this one's code.
    if (replaces) std::filesystem::remove_all(jit_folder_of(output_path_.path));
    copy_jit_files(input_.session.input, output_path_.path);
    keep_jit_files(analysis.code().finder, output_path_.path);
    analysis.finish(output, false);
    if (compactor.failed() > 0)
      tell(fmt::format("{} could not be unwound for want of a file; {}", counted(compactor.failed(), "dump"),
                       keeps_failed_ ? "they are kept" : "--keep-failed keeps them"));
    tell(fmt::format("wrote {}, {:.2f} MB", output_path_.path, static_cast<double>(output.file().size()) / 1e6));
    return 0;
  }

 private:
  bool keeps_failed_ = false;
};

}  // namespace

std::unique_ptr<Command> make_compact_command() { return std::make_unique<CompactCommand>(); }

}  // namespace perfsym::core
