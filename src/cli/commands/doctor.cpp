#include <fmt/format.h>

#include "cli/command.h"
#include "cli/terminal.h"
#include "diagnosis/advice.h"

namespace perfsym::core {
namespace {

class DoctorCommand : public Command {
 public:
  void declare(CommandLine& line) override {
    line.examples = {"perfsym doctor", "perfsym doctor --min-named 95 --comms myapp"};
    line.option("--min-named", "PERCENT", "Fail if a smaller share of frames has names",
                [this](std::string_view text) { least_named_ = percent_from(text); });
    declare_format(line, is_json_);
    declare_output(line);
    input_.declare(line);
  }

  int run(const std::vector<std::string>& /*arguments*/) override {
    OutputFile& output = open_output(input_.recordings());
    Analysis& analysis = analysis_.emplace(input_);
    CheckupSink sink(analysis.session().code(), analysis.session().recording());
    analysis.run(sink);
    const Checkup checkup = sink.conclude();
    Session& session = analysis.session();
    const bool has_warnings = !session.warnings().empty() || !session.recording().damage().corruption.empty();
    output.write(advice_text(checkup, {checkup, session.metadata(), session.code().finder}, has_warnings, is_json_));
    if (!is_json_) analysis.note_damage(output);
    analysis.finish(output, false);
    if (checkup.percent_named() >= least_named_) return 0;
    tell(fmt::format("{:.2f}% of frames have names, which is less than {}%", checkup.percent_named(), least_named_));
    return 1;
  }

 private:
  InputOptions input_;
  double least_named_ = 0;
  bool is_json_ = false;
};

}  // namespace

std::unique_ptr<Command> make_doctor_command() { return std::make_unique<DoctorCommand>(); }

}  // namespace perfsym::core
