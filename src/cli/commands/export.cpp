#include "answers/exports.h"
#include "cli/command.h"
#include "cli/terminal.h"

namespace perfsym::core {
namespace {

class ExportCommand : public Command {
 public:
  void declare(CommandLine& line) override {
    line.examples = {"perfsym export --format folded | flamegraph.pl > graph.svg",
                     "perfsym export --format jsonl | jq .end",
                     "perfsym export --format pprof -o cpu.pb.gz",
                     "perfsym export --format firefox -o profile.json.gz",
                     "perfsym export --format sqlite -o profile.db",
                     "perfsym export --format bolt --binary ./myapp -o myapp.pa"};
    line.choice("--format", "folded|jsonl|pprof|firefox|sqlite|autofdo|bolt",
                "What to write (default: as the output's name ends, or else folded)",
                [this](const std::string& word) { input_.exported.format = word; });
    line.default_by_ending("--format", output_path_.path,
                           {{".jsonl", "jsonl"},
                            {".pb.gz", "pprof"},
                            {".pprof", "pprof"},
                            {".json", "firefox"},
                            {".json.gz", "firefox"},
                            {".db", "sqlite"},
                            {".sqlite", "sqlite"}});
    declare_output(line);
    input_.declare_export(line);
    input_.declare_query(line, Request::Inputs::listed);
  }

  int run(const std::vector<std::string>& /*arguments*/) override {
    output_ = prepare_export(input_, output_path_);
    Analysis& analysis = analysis_.emplace(input_, output_path_.is_standard_output());
    write_export(analysis, input_, output_path_, *output_);
    analysis.finish(*output_);
    return 0;
  }
};

class FlameGraphCommand : public ExportCommand {
 public:
  void declare(CommandLine& line) override {
    line.examples = {"perf record --call-graph dwarf ./myapp && perfsym flamegraph",
                     "perfsym flamegraph -o picture.svg --comms myapp", "perfsym flamegraph --off-cpu"};
    output_path_ = {"flamegraph.html"};
    declare_output(line, "A page, or a picture if it ends in .svg (default: flamegraph.html)");
    line.option("--title", "TEXT", "The heading", input_.exported.title);
    input_.declare_weight(line);
    input_.declare_query(line, Request::Inputs::listed);
  }

  int run(const std::vector<std::string>& arguments) override {
    input_.exported.format = output_path_.ends_with(".svg") ? "svg" : "html";
    ExportCommand::run(arguments);
    if (!output_path_.is_standard_output()) tell("wrote " + output_path_.path);
    return 0;
  }
};

}  // namespace

std::unique_ptr<Command> make_export_command() { return std::make_unique<ExportCommand>(); }
std::unique_ptr<Command> make_flamegraph_command() { return std::make_unique<FlameGraphCommand>(); }

}  // namespace perfsym::core
