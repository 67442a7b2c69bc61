#include "cli/command.h"
#include "cli/explorer.h"

namespace perfsym::core {
namespace {

class ViewCommand : public Command {
 public:
  void declare(CommandLine& line) override {
    line.examples = {"perfsym view", "perfsym view --with-source -o for-my-team.html",
                     "perfsym view -i before.data after.data"};
    output_path_ = {"profile.html"};
    declare_output(line, "The page (default: profile.html)");
    input_.declare_query(line, Request::Inputs::listed);
    explorer_.declare(line, input_);
  }

  int run(const std::vector<std::string>& /*arguments*/) override {
    input_.infer_by_default();
    explorer_.open(output_path_, input_.recordings());
    Analysis& analysis = analysis_.emplace(input_);
    explorer_.write(analysis, input_);
    explorer_.finish(analysis, false);
    return 0;
  }

 private:
  Explorer explorer_;
};

}  // namespace

std::unique_ptr<Command> make_view_command() { return std::make_unique<ViewCommand>(); }

}  // namespace perfsym::core
