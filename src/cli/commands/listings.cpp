#include "cli/command.h"
#include "output/code/annotation.h"
#include "output/code/trace_listing.h"

namespace perfsym::core {
namespace {

class ListingCommand : public Command {
 protected:
  void declare_listing(CommandLine& line) {
    line.flag("--source", "Show the text of source lines", listing_.shows_source);
    line.flag("--no-source", "Show only their positions", listing_.shows_source, false);
    declare_source_map(line, listing_.source_map);
    declare_format(line, listing_.is_json);
    declare_output(line);
  }

  InputOptions input_;
  ListingOptions listing_;
};

class DisasmCommand : public ListingCommand {
 public:
  void declare(CommandLine& line) override {
    line.examples = {"perf record -e cs_etm//u ./myapp && perfsym disasm | less",
                     "perfsym disasm --symfs board-root --source --source-map /build=$HOME/src"};
    declare_listing(line);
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
    write_trace_listing(session.samples(), session.code(), listing_, output);
    analysis.finish(output);
    return 0;
  }
};

class AnnotateCommand : public ListingCommand {
 public:
  void declare(CommandLine& line) override {
    line.examples = {"perfsym annotate main", "perfsym annotate parser.cpp",
                     "perfsym annotate 'Parser::next' --source-map /build=$HOME/src"};
    listing_.shows_source = true;
    line.option("SYMBOL", "SYMBOL", "A function or a source file", symbol_).is_required = true;
    declare_listing(line);
    input_.declare_query(line, InputOptions::Inputs::repeated);
  }

  int run(const std::vector<std::string>& /*arguments*/) override {
    if (!listing_.is_json) input_.infer_by_default();
    OutputFile& output = open_output(input_.recordings(), kPrivateText);
    Analysis& analysis = analysis_.emplace(input_);
    const Profile profile = analysis.aggregate();
    output.write(
        annotation_text(analysis.session().code(), profile, &analysis.choose_event(profile), symbol_, listing_));
    if (!listing_.is_json) analysis.note_damage(output);
    analysis.finish(output);
    return 0;
  }

 private:
  std::string symbol_;
};

}  // namespace

std::unique_ptr<Command> make_disasm_command() { return std::make_unique<DisasmCommand>(); }
std::unique_ptr<Command> make_annotate_command() { return std::make_unique<AnnotateCommand>(); }

}  // namespace perfsym::core
