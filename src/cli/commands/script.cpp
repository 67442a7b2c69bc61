#include "cli/command.h"
#include "cli/other_programs.h"
#include "options/script_arguments.h"
#include "streams/script/header_text.h"

namespace perfsym::core {
namespace {

class ScriptCommand : public Command {
 public:
  void declare(CommandLine& line) override {
    line.examples = {"perfsym script -i perf.data | less", "perfsym script -F +srcline --comms myapp",
                     "perf record -g -o - ./myapp | perfsym script -i -",
                     "perfsym script -s my-script.py -- its-arguments"};
    declare_output(line);
    arguments_.declare(line);
  }

  int run(const std::vector<std::string>& arguments) override {
    if (!arguments_.python_script.empty()) {
      if (!output_path_.is_standard_output())
        throw UsageError("-o does not go with -s: the script writes its own output");
      run_python_script(arguments);
    }
    if (!arguments_.python_arguments.empty())
      throw UsageError("unexpected argument '" + arguments_.python_arguments.front() +
                       "'; a recording is given with -i FILE, and a script with -s FILE");
    SessionOptions& options = arguments_.input.session;
    options.symbols.lines = arguments_.text.fields.asks_for(Field::srcline);
    OutputFile& output = open_output({options.input}, kPrivateText);
    Analysis& analysis = analysis_.emplace(arguments_.input, output_path_.is_standard_output());
    Session& session = analysis.session();
    if (!arguments_.shows_only_header) sink_.emplace(session.samples(), session.code(), arguments_.text, output);
    if (arguments_.shows_header || arguments_.shows_only_header) output.write(header_text(session.metadata()));
    if (sink_) analysis.run(*sink_);
    analysis.finish(output, sink_ && sink_->names_functions());
    return 0;
  }

 private:
  ScriptArguments arguments_;
  std::optional<ScriptSink> sink_;
};

}  // namespace

std::unique_ptr<Command> make_script_command() { return std::make_unique<ScriptCommand>(); }

}  // namespace perfsym::core
