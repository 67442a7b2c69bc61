#include <fmt/format.h>

#include "cli/command.h"
#include "cli/commands/table_options.h"
#include "query/function_search.h"
#include "query/function_tree.h"

namespace perfsym::core {
namespace {

class ReportCommand : public Command {
 public:
  void declare(CommandLine& line) override {
    line.examples = {"perfsym report",
                     "perfsym report --sort line --top 10",
                     "perfsym report --callers malloc --depth 5",
                     "perfsym report --tree --hide-runtime",
                     "perfsym report --mine src",
                     "perfsym report --event cycles,instructions",
                     "perfsym report -i 'runs/*.data' --sort host,function"};
    line.option("-s,--sort", SortKeys::kNames,
                "What a row is; several between commas, with time:100ms and field:NAME (default: function)",
                [this](const std::string& list) {
                  report_.keys = SortKeys::parse(list);
                  has_keys_ = true;
                });
    line.flag("--tree", "Show the calls from the outermost functions down", report_.is_tree);
    line.option("--callers", "FUNCTION", "Show who calls this function", callers_of_);
    line.option("--callees", "FUNCTION", "Show what this function calls", callees_of_);
    line.option("--depth", "N", "Follow calls this far; 0 for no limit (default: 1; with --tree, 0)",
                [this](const std::string& text) { depth_ = number_in(text, 0, INT32_MAX); });
    line.option("--min-percent", "PERCENT", "Leave out rows with a smaller share (default: 0.5 in trees)",
                [this](const std::string& text) { least_percent_ = percent_from(text); });
    table_.declare(line);
    table_.declare_formats(line, "text|jsonl", output_path_.path);
    declare_output(line);
    input_.declare_query(line, InputOptions::Inputs::listed);
  }

  int run(const std::vector<std::string>& /*arguments*/) override {
    const SortKeys& keys = report_.keys;
    const int shapes = (report_.is_tree ? 1 : 0) + (callers_of_.empty() ? 0 : 1) + (callees_of_.empty() ? 0 : 1);
    if (shapes > 1) throw UsageError("give only one of --tree, --callers and --callees");
    if (shapes > 0 && (keys.keys.size() > 1 || !keys.has(SortKey::Kind::function)))
      throw UsageError("--tree, --callers and --callees list functions, and do not go with --sort");
    if (shapes == 0 && depth_) throw UsageError("--depth goes with --tree, --callers or --callees");
    const bool is_whole_tree = std::exchange(report_.is_tree, report_.is_tree || depth_.value_or(1) != 1);
    table_.complete(output_path_.is_standard_output(), report_.is_tree);
    input_.session.symbols.lines = keys.needs_lines();
    if (!table_.is_for_programs()) {
      input_.infer_by_default();
      if (shapes == 0) input_.charge_waits_to_askers();
      if (shapes == 0 && !has_keys_ && input_.session.samples.timing != Timing::none)
        report_.keys = SortKeys::parse("state,wait,function");
    }
    OutputFile& output = open_output(input_.recordings());
    Analysis& analysis = analysis_.emplace(input_);
    const Profile& profile = profile_.emplace(analysis.aggregate(Aggregator::Detail::thread_names, keys));
    const FrameGroups& groups = groups_.emplace(profile, keys);
    if (shapes > 0) {
      follow_calls(profile, groups, is_whole_tree, output);
    } else {
      rank_rows(profile, groups);
    }

    output.write(report_text(report_, table_.style));
    if (!table_.is_for_programs()) analysis.note_damage(output);
    analysis.finish(output);
    return 0;
  }

 private:
  void rank_rows(const Profile& profile, const FrameGroups& groups) {
    const bool takes_all = report_.keys.has(SortKey::Kind::event) && !profile.roots.empty();
    report_.events = takes_all ? profile.events() : analysis_->choose_events(profile);
    report_.goes_by_total = table_.goes_by_total;
    Ranking& ranking = report_.ranking = rank(profile, groups, report_.keys, columns_for(report_.events));
    const Weight weight = table_.style.weight;
    std::erase_if(ranking.shares, [&](const Share& share) {
      double most = 0;
      for (std::size_t column = 0; column < share.columns.size(); ++column) {
        const Costs& costs = share.columns[column];
        most = std::max(most, percent_of((table_.goes_by_total ? costs.total : costs.self).by(weight),
                                         ranking.wholes[share.column + column].by(weight)));
      }
      return most < least_percent_.value_or(0);
    });
    sort_shares(ranking.shares, report_.keys, weight, table_.goes_by_total);
  }

  void follow_calls(const Profile& profile, const FrameGroups& groups, bool is_whole_tree, OutputFile& output) {
    const Event* event = report_.events.emplace_back(&analysis_->choose_event(profile));
    const std::size_t depth = depth_.value_or(is_whole_tree ? 0 : 1);
    TreeShape shape{.depth = depth == 0 ? SIZE_MAX : depth,
                    .least_percent = least_percent_.value_or(report_.is_tree ? 0.5 : 0),
                    .weight = table_.style.weight};
    FoundFunction found;
    if (!is_whole_tree) {
      shape.kind = callers_of_.empty() ? TreeShape::Kind::callees : TreeShape::Kind::callers;
      found = find_function(profile, groups, event, callers_of_ + callees_of_);
      if (!table_.is_for_programs())
        output.write(fmt::format("{} of {}, as shares of all ", callers_of_.empty() ? "Callees" : "Callers",
                                 printable(found.name)));
    }
    report_.ranking = function_tree(profile, groups, event, shape, found.groups);
  }

  InputOptions input_;
  TableOptions table_;
  Report report_;
  bool has_keys_ = false;
  std::string callers_of_;
  std::string callees_of_;
  std::optional<std::size_t> depth_;
  std::optional<double> least_percent_;
  std::optional<Profile> profile_;
  std::optional<FrameGroups> groups_;
};

}  // namespace

std::unique_ptr<Command> make_report_command() { return std::make_unique<ReportCommand>(); }

}  // namespace perfsym::core
