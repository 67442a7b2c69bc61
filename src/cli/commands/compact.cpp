#include <fmt/format.h>

#include "cli/command.h"
#include "cli/terminal.h"
#include "output/compactor.h"
#include "output/wording.h"

namespace perfsym::core {
namespace {

class CompactCommand : public Command {
 public:
  void declare(CommandLine& line) override {
    line.examples = {"perfsym compact -o small.data",
                     "perf record --call-graph dwarf,65528 -o - ./myapp | perfsym compact -i - -o perf.data"};
    output_path_ = "compact.data";
    declare_output(line, "The new recording (default: compact.data)");
    line.flag("--keep-failed", "Keep the dumps that could not be unwound for want of a file", keeps_failed_);
    input_.declare_input(line);
    input_.declare_search(line);
  }

  int run(const std::vector<std::string>& /*arguments*/) override {
    if (output_path_ == "-") throw UsageError("a recording's header is written last; give -o FILE");
    Compactor::prepare_options(input_.session.samples, input_.session.stacks);
    OutputFile& output = open_output(input_.recordings());
    Analysis& analysis = analysis_.emplace(input_);
    Compactor compactor(analysis.session().recording(), analysis.session().code().finder, keeps_failed_, output);
    analysis.run(compactor);
    // What was unwound by a file that has changed meanwhile must not pass for finished.
    analysis.session().code().finder.check_unchanged();
    compactor.finish();
    analysis.finish(output, false);
    if (compactor.failed() > 0)
      tell(fmt::format("{} could not be unwound for want of a file; {}", counted(compactor.failed(), "dump"),
                       keeps_failed_ ? "they are kept" : "--keep-failed keeps them"));
    tell(fmt::format("wrote {}, {:.2f} MB", output_path_, static_cast<double>(output.file().size()) / 1e6));
    return 0;
  }

 private:
  InputOptions input_;
  bool keeps_failed_ = false;
};

}  // namespace

std::unique_ptr<Command> make_compact_command() { return std::make_unique<CompactCommand>(); }

}  // namespace perfsym::core
