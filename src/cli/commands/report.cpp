#include <fmt/format.h>

#include "base/text.h"
#include "cli/command.h"
#include "cli/commands/table_options.h"

namespace perfsym::core {
namespace {

class ReportCommand : public Command {
 public:
  void declare(CommandLine& line) override {
    line.examples = {"perfsym report", "perfsym report --sort line --top 10", "perfsym report --callers malloc",
                     "perfsym report --off-cpu --order total"};
    line.choice("-s,--sort", "function|line|file|binary|thread|process", "What a row is (default: function)",
                [this](std::size_t index) { table_.report.grouping = static_cast<Grouping>(index); });
    line.option("--callers", "FUNCTION", "Show who calls this function", callers_of_);
    line.option("--callees", "FUNCTION", "Show what this function calls", callees_of_);
    table_.declare(line);
    declare_format(line, table_.report.is_json);
    declare_output(line);
    input_.declare(line);
  }

  int run(const std::vector<std::string>& /*arguments*/) override {
    ReportOptions& report = table_.report;
    const std::string& function = callers_of_.empty() ? callees_of_ : callers_of_;
    if (!callers_of_.empty() && !callees_of_.empty()) throw UsageError("give either --callers or --callees");
    if (!function.empty() && report.grouping != Grouping::function)
      throw UsageError("--callers and --callees list functions, and do not go with --sort");
    table_.complete(output_path_ == "-");
    report.orders_by_total |= !function.empty();
    input_.session.symbols.lines = report.grouping == Grouping::line || report.grouping == Grouping::file;
    if (!report.is_json) input_.infer_by_default();
    OutputFile& output = open_output(input_.session.input);
    Analysis& analysis = analysis_.emplace(input_);
    const Profile profile = analysis.aggregate(is_by_task(report.grouping) ? Aggregator::Detail::threads
                                                                           : Aggregator::Detail::thread_names);
    const Event& event = analysis.choose_event(profile);
    const FunctionTitles titles{{&profile, &analysis.session().symbolizer()}};
    Ranking ranking = function.empty() ? rank(profile, titles, &event, report.grouping)
                                       : rank_neighbours(profile, titles, &event, function,
                                                         callers_of_.empty() ? Relation::callees : Relation::callers);
    if (!function.empty() && ranking.shares.empty())
      throw Error(fmt::format("{}: no stack has a function named {}", analysis.session().recording().name(), function));
    if (!function.empty() && !report.is_json)
      output.write(
          fmt::format("{} of {}, as shares of all ", callers_of_.empty() ? "Callees" : "Callers", printable(function)));
    report.note = stitching_note(profile, event);
    output.write(report_text(std::move(ranking), event, report));
    analysis.finish(output);
    return 0;
  }

 private:
  InputOptions input_;
  TableOptions table_;
  std::string callers_of_;
  std::string callees_of_;
};

}  // namespace

std::unique_ptr<Command> make_report_command() { return std::make_unique<ReportCommand>(); }

}  // namespace perfsym::core
