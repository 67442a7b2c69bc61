#include "cli/command.h"
#include "streams/trace_listing.h"

namespace perfsym::core {
namespace {

class DisasmCommand : public Command {
 public:
  void declare(CommandLine& line) override {
    line.examples = {"perf record -e cs_etm//u ./myapp && perfsym disasm | less",
                     "perfsym disasm --symfs board-root --source --source-map /build=$HOME/src"};
    input_.question.shows_source = false;
    input_.declare_source(line);
    declare_format(line, is_json_);
    declare_output(line);
    input_.declare_input(line);
    input_.declare_search(line);
    input_.declare_filters(line);
  }

  int run(const std::vector<std::string>& /*arguments*/) override {
    OutputFile& output = open_output(input_.recordings(), kPrivateText);
    Analysis& analysis = analysis_.emplace(input_, output_path_.is_standard_output());
    Session& session = analysis.session();
    if (!session.samples().has_trace()) {
      session.check_corruption();
      throw Error(session.recording().name() +
                  ": it has no CoreSight trace; record one with perf record -e cs_etm//, or use annotate for samples");
    }
    write_trace_listing(session.samples(), session.code(), is_json_, input_.question.shows_source, output);
    analysis.finish(output);
    return 0;
  }

 private:
  bool is_json_ = false;
};

}  // namespace

std::unique_ptr<Command> make_disasm_command() { return std::make_unique<DisasmCommand>(); }

}  // namespace perfsym::core
