#include "cli/explorer.h"

#include "cli/commands/weight_option.h"
#include "cli/other_programs.h"
#include "cli/terminal.h"
#include "diagnosis/advice.h"

namespace perfsym::core {
namespace {

std::vector<PageRule> rules_for(const StackEdits& edits) {
  std::vector<PageRule> rules;
  for (const auto& [option, values] : {std::pair("focus", &StackEdits::focus),
                                       {"ignore", &StackEdits::ignore},
                                       {"hide", &StackEdits::hide},
                                       {"show-from", &StackEdits::show_from},
                                       {"hide-binary", &StackEdits::hide_binary},
                                       {"mine", &StackEdits::mine}}) {
    for (const std::string& value : edits.*values)
      rules.emplace_back(PageRule{option, value, {}, true}).edits.*values = {value};
  }
  if (edits.hides_runtime) rules.push_back({"hide-runtime", "", {}, true});
  if (edits.folds_recursion) rules.push_back({"fold-recursion", "", {}, true});
  return rules;
}

}  // namespace

void Explorer::declare(CommandLine& line) {
  for (CommandLine::Option& option : line.options) {
    const std::string name(split(option.names, ',').back());
    const bool picks_samples = option.group == "Finding files" || option.group == "Stacks" || option.group == "Filters";
    if (!picks_samples && name != "--show-scheduler") continue;
    option.set = [this, name, set = std::move(option.set)](const std::string& value) {
      set(value);
      exploration_.options.emplace_back(name, value);
    };
  }
  line.start_group("The page");
  line.option("--title", "TEXT", "The heading", title);
  line.flag("--no-source", "Leave the text of source files out", holds_source_, false);
  declare_source_map(line, source_map_);
  declare_weight(line, weight_, "period");
  line.flag("--no-open", "Do not open it in a browser", opens_, false);
}

Profile Explorer::write(Analysis& analysis, const InputOptions& input, OutputFile& output) {
  analysis.collection().add_thread_states();
  Profile profile = analysis.aggregate_unedited(Aggregator::Detail::samples);
  Session& session = analysis.session();
  ProfilePage page{title.empty() ? std::string(base_name(profile.name())) : title, analysis.named_events(profile),
                   weight_.value_or(Weight::period), analysis.collection().warnings()};
  page.events.resize(1);
  std::ranges::copy_if(profile.events(), std::back_inserter(page.events),
                       [first = page.events.front()](const Event* event) { return event != first; });

  exploration_.make_findings = [&] {
    Checkup checkup;
    examine(
        profile, [](const Profile::Root& root) { return !root.event->is_only_states(); }, session.code(),
        session.recording(), checkup);
    return page_findings(checkup, {checkup, session.metadata(), session.code().finder});
  };
  exploration_.transforms = rules_for(input.edits);
  if (holds_source_) exploration_.source_map = source_map_;
  page.exploration = std::move(exploration_);
  written_ = profile_page(profile, page, session.code(), session.jobs());
  output.write(written_.html);
  return profile;
}

void Explorer::present(const std::string& path) const {
  if (written_.is_thinned)
    tell("the page has merged neighbouring samples to stay quick; --time or --pid gives exact numbers");
  const std::string source =
      fmt::format("lines of {}; --no-source leaves them out", counted(written_.source_files, "source file"));
  if (path != "-") tell("wrote " + path);
  if (written_.source_files > 0) tell("the page holds " + source);
  if (opens_ && path != "-") open_in_browser(path);
}

}  // namespace perfsym::core
