#include "cli/command.h"
#include "cli/commands/table_options.h"
#include "output/delay_report.h"
#include "samples/scheduler_events.h"

namespace perfsym::core {
namespace {

class DelayCommand : public Command {
 public:
  explicit DelayCommand(bool are_waits) : are_waits_(are_waits), longest_(are_waits ? 1 : 3) {}

  void declare(CommandLine& line) override {
    line.examples = {"perf record -g -e raw_syscalls:sys_enter -e raw_syscalls:sys_exit ./myapp && perfsym latency",
                     "perfsym latency --details 1 --slowest 10"};
    if (are_waits_)
      line.examples = {std::string(SchedulerEvents::kRecordLine) + " ./myapp && perfsym waits",
                       "perfsym waits --state sleeping,disk --comms myapp"};
    line.option("--details", "N", "Give the first N rows a histogram and stacks (default: 3)",
                [this](const std::string& text) { detailed_ = number_in(text, 0, INT32_MAX); });
    line.option("--slowest", "N",
                are_waits_ ? "Show so many of a row's longest waits (default: 1)"
                           : "Show so many of a row's slowest calls (default: 3)",
                [this](const std::string& text) { longest_ = number_in(text, 0, 1000); });
    table_.declare_limits(line);
    table_.declare_formats(line, "text|jsonl", output_path_.path);
    declare_output(line);
    input_.declare_query(line, are_waits_ ? InputOptions::Inputs::listed : InputOptions::Inputs::one);
  }

  int run(const std::vector<std::string>& /*arguments*/) override {
    input_.session.samples.timing = are_waits_ ? Timing::waits : Timing::calls;
    table_.complete(output_path_.is_standard_output());
    input_.session.symbols.lines = false;
    if (!table_.is_for_programs()) input_.infer_by_default();
    input_.charge_waits_to_askers();
    OutputFile& output = open_output(input_.recordings());
    Analysis& analysis = analysis_.emplace(input_);
    Profile profile =
        analysis.aggregate(Aggregator::Detail::samples, are_waits_ ? SortKeys::parse("wait") : SortKeys());
    const FrameGroups groups(profile, {});
    output.write(delay_text((are_waits_ ? rank_waits : rank_calls)(profile, groups, longest_), are_waits_, detailed_,
                            table_.style));
    if (!table_.is_for_programs()) analysis.note_damage(output);
    analysis.finish(output);
    return 0;
  }

 private:
  bool are_waits_;
  std::size_t longest_;
  std::size_t detailed_ = 3;
  InputOptions input_;
  TableOptions table_;
};

}  // namespace

std::unique_ptr<Command> make_waits_command() { return std::make_unique<DelayCommand>(true); }
std::unique_ptr<Command> make_latency_command() { return std::make_unique<DelayCommand>(false); }

}  // namespace perfsym::core
