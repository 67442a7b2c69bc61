#include <fmt/format.h>

#include "base/text.h"
#include "cli/command.h"
#include "cli/commands/weight_option.h"
#include "cli/terminal.h"
#include "output/pages/flame_graph.h"
#include "output/pages/profile_page.h"
#include "output/report.h"

namespace perfsym::core {
namespace {

class FlameGraphCommand : public Command {
 public:
  void declare(CommandLine& line) override {
    line.examples = {"perf record --call-graph dwarf ./myapp && perfsym flamegraph",
                     "perfsym flamegraph -o picture.svg --comms myapp", "perfsym flamegraph --off-cpu"};
    output_path_ = {"flamegraph.html"};
    declare_output(line, "A page, or a picture if it ends in .svg (default: flamegraph.html)");
    line.option("--title", "TEXT", "The heading", title_);
    declare_weight(line, weight_);
    input_.declare_query(line, InputOptions::Inputs::listed);
  }

  int run(const std::vector<std::string>& /*arguments*/) override {
    input_.infer_by_default();
    OutputFile& output = open_output(input_.recordings(), {".html .htm .svg"});
    Analysis& analysis = analysis_.emplace(input_);
    Profile profile = analysis.aggregate();
    const Event& event = analysis.choose_event(profile);
    const Weight weight = weight_;
    if (title_.empty()) {
      const Ranking sums = wholes_of(profile, columns_for(std::array{&event}));
      title_ = fmt::format("{}: {}", base_name(profile.name()),
                           profile_summary(event, sums.wholes[0], sums.left_out[0], sums.stitched[0]));
    }
    if (output_path_.ends_with(".svg")) {
      tree_.add(profile, &event, weight);
      tree_.sort();
      output.write(flame_graph_svg({tree_, title_, unit_of(event, weight), profile.damage()}));
    } else {
      Session& session = analysis.session();
      const ProfilePage page{title_, {&event}, weight, analysis.shareable_warnings(profile)};
      output.write(profile_page(profile, page, session.code(), session.jobs()).html);
    }
    analysis.finish(output);
    if (!output_path_.is_standard_output()) tell("wrote " + output_path_.path);
    return 0;
  }

 private:
  InputOptions input_;
  std::string title_;
  Weight weight_ = Weight::period;
  CallTree tree_{CallTree::Style::annotated};
};

}  // namespace

std::unique_ptr<Command> make_flamegraph_command() { return std::make_unique<FlameGraphCommand>(); }

}  // namespace perfsym::core
