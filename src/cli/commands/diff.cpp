#include <fmt/format.h>

#include <map>
#include <set>

#include "base/text.h"
#include "cli/command.h"
#include "cli/commands/table_options.h"
#include "output/pages/flame_graph.h"

namespace perfsym::core {
namespace {

/// "cpu-clock" for "cpu-clock:u", which a user without privileges gets for the same request.
std::string_view without_modifiers(const Event& event) {
  const std::string_view name = (event.on_all_cores != nullptr ? *event.on_all_cores : event).name;
  return event.is_tracepoint() ? name : name.substr(0, name.find(':'));
}

bool count_same_code(const Event& one, const Event& other) {
  using enum abi::AttrFlag;
  return one.has(exclude_user) == other.has(exclude_user) && one.has(exclude_kernel) == other.has(exclude_kernel);
}

/// An address stands for one function only in one build. The profiles then point into the result.
std::deque<Resolution> join_unknown_of_other_builds(Profile& before, Profile& after) {
  const auto is_split = [](const Profile::Place& place) {
    return place.location != nullptr && place.resolution->unnamed != nullptr;
  };
  const auto build_of = [](const Profile::Place& place) {
    return std::pair(base_name(place.location->image->name()), place.location->image->build_id().hex());
  };
  std::map<std::pair<std::string_view, std::string>, std::set<const Profile*>> users;
  for (const Profile* profile : {&before, &after}) {
    for (const Profile::Place& place : profile->places) {
      if (is_split(place)) users[build_of(place)].insert(profile);
    }
  }
  std::deque<Resolution> unsplit;
  for (Profile* profile : {&before, &after}) {
    for (Profile::Place& place : profile->places) {
      if (!is_split(place) || (users[build_of(place)].size() == 2 && !build_of(place).second.empty())) continue;
      Resolution& copy = unsplit.emplace_back(*place.resolution);
      copy.unnamed = nullptr;
      copy.frames.back().stored_name = {};
      place.resolution = &copy;
    }
  }
  return unsplit;
}

class DiffCommand : public Command {
 public:
  void declare(CommandLine& line) override {
    line.examples = {"perfsym diff perf.data.old perf.data", "perfsym diff before.data after.data -o diff.html"};
    line.option("BEFORE", "FILE", "The earlier recording (default: perf.data.old)", paths_[0]);
    line.option("AFTER", "FILE", "The later recording (default: perf.data)", paths_[1]);
    table_.declare(line);
    declare_format(line, table_.report.is_json);
    declare_output(line, "Write to this file; .html and .svg give a differential flame graph");
    input_.declare(line, false);
  }

  int run(const std::vector<std::string>& /*arguments*/) override {
    table_.complete(output_path_ == "-");
    input_.session.symbols.lines = false;
    if (!table_.report.is_json) input_.infer_by_default();
    check_output_path(output_path_, paths_[0]);
    OutputFile& output = open_output(paths_[1]);
    input_.session.input = paths_[0];
    Analysis& earlier = analysis_.emplace(input_);
    Profile before = earlier.aggregate();
    const Event& event = earlier.choose_event(before);
    input_.session.input = paths_[1];
    Analysis& later = later_.emplace(input_);
    Profile after = later.aggregate();
    const std::deque<Resolution> unsplit = join_unknown_of_other_builds(before, after);
    table_.report.note = stitching_note(before, event);
    std::vector<const Event*> events = after.events();
    std::stable_partition(events.begin(), events.end(),
                          [&](const Event* other) { return count_same_code(event, *other); });
    const auto same = std::ranges::find(events, without_modifiers(event),
                                        [](const Event* other) { return without_modifiers(*other); });
    if (same == events.end())
      throw Error(
          fmt::format("{}: it has no samples of {}, and different events cannot be compared", paths_[1], event.name));

    table_.report.later_note = stitching_note(after, **same);
    if (!count_same_code(event, **same)) {
      later.session().code().diagnostics.warn(
          fmt::format("{} has {} and {} has {}, which do not count the same code, so the totals cannot be compared",
                      paths_[0], event.name, paths_[1], (*same)->name));
    }
    if (output_path_.ends_with(".html") || output_path_.ends_with(".svg")) {
      const Weight weight = table_.report.weight;
      CallTree tree(CallTree::Style::compared);
      tree.add(before, &event, weight, 0);
      tree.add(after, *same, weight, 1);
      tree.sort();
      const Unit unit = unit_of(event, weight);
      const FlameGraph graph{
          tree,
          fmt::format("{} ({}) to {} ({}), {}", paths_[0], amount(before.cost_of(&event).by(weight), unit), paths_[1],
                      amount(after.cost_of(*same).by(weight), unit), event.name),
          unit, true};
      output.write(output_path_.ends_with(".svg") ? flame_graph_svg(graph) : flame_graph_html(graph));
    } else {
      const FunctionTitles titles(
          {{&before, &earlier.session().symbolizer()}, {&after, &later.session().symbolizer()}});
      output.write(diff_text(rank(before, titles, &event, Grouping::function, true),
                             rank(after, titles, *same, Grouping::function, true), event, table_.report));
    }
    later.session().code().finder.check_unchanged();
    earlier.finish(output);
    later.finish(output);
    return 0;
  }

 private:
  std::array<std::string, 2> paths_{"perf.data.old", "perf.data"};
  InputOptions input_;
  TableOptions table_;
  std::optional<Analysis> later_;
};

}  // namespace

std::unique_ptr<Command> make_diff_command() { return std::make_unique<DiffCommand>(); }

}  // namespace perfsym::core
