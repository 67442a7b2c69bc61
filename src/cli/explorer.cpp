#include "cli/explorer.h"

#include <fmt/format.h>

#include <filesystem>

#include "cli/other_programs.h"
#include "cli/terminal.h"
#include "diagnosis/advice.h"
#include "query/edited_profile.h"

namespace perfsym::core {
void Explorer::declare(CommandLine& line, Request& input) {
  for (CommandLine::Option& option : line.options) {
    const std::string name(option.name());
    const bool picks_samples = option.group == "Finding files" || option.group == "Stacks" ||
                               option.group == "Filters" || name == "--show-scheduler";
    if (!picks_samples && (option.group != "Transforms" || name == "--fold-recursion")) continue;
    option.set = [name, set = std::move(option.set),
                  &noted = picks_samples ? exploration_.options : exploration_.removals](const std::string& value) {
      set(value);
      noted.emplace_back(name, value);
    };
  }
  line.start_group("The page");
  line.option("--title", "TEXT", "The heading", title);
  line.flag("--with-source", "Put source and instructions into the page, and not into a file beside it",
            [this](bool /*is_on*/) { exploration_.code = Exploration::Code::inside; });
  line.flag("--no-source", "Leave source and instructions out",
            [this](bool /*is_on*/) { exploration_.code = Exploration::Code::nowhere; });
  input.declare_source_map(line);
  input.declare_weight(line);
  line.flag("--no-open", "Do not open it in a browser", opens_, false);
}

void Explorer::open(const OutputPath& path, std::span<const std::string> inputs) {
  using enum Exploration::Code;
  path_ = path;
  page_ = path.open({".html .htm", exploration_.code == inside}, inputs);
  if (exploration_.code == beside && page_->target().empty()) exploration_.code = nowhere;
  if (exploration_.code != beside) return;
  code_path_ = {std::filesystem::path(path.path).replace_extension(".source.js")};
  code_ = code_path_.open(kPrivateText, inputs);
  exploration_.code_file = base_name(code_path_.path);
}

void Explorer::write(Analysis& analysis, const Request& input) {
  static_cast<void>(analysis.session());  // a database will not do
  const SortKeys keys = input.session.samples.timing == Timing::none ? SortKeys() : SortKeys::parse("wait");
  Profile& profile = analysis.aggregate_unedited({.detail = kEachSample, .keys = keys, .thread_states = true});
  std::optional<Checkup> checkup;
  if (StackEdits edits = input.question.edits; edits.removes_frames()) {
    // Only whole stacks can be judged, but nothing must be said of a binary that is gone.
    checkup = examine(profile);
    edits.folds_recursion = edits.hides_scheduler = edits.charges_askers = false;  // the page does these
    analysis.code().diagnostics.warn_all(edit_stacks(profile, edits, true));
    const std::set<std::string_view> binaries = profile.used_binaries();
    std::erase_if(checkup->findings, [&](const Finding& finding) {
      return !finding.binary.empty() && !binaries.contains(finding.binary);
    });
  }
  exploration_.make_findings = [&] {
    return advice_tables(checkup ? *checkup : examine(profile), analysis.session().metadata(), analysis.code().finder)
        .back();
  };
  exploration_.folds_recursion = input.question.edits.folds_recursion;
  const EventId first = profile.chosen_events.front();
  ProfilePage page{title.empty() ? std::string(base_name(profile.name())) : title,
                   {first},
                   input.question.weight,
                   analysis.shareable_warnings()};
  std::ranges::remove_copy(profile.sampled_events(), std::back_inserter(page.events), first);
  page.exploration = exploration_;
  written_ = profile_page(profile, page, analysis.jobs());
  page_->write(written_.html);
  if (code_) code_->write(written_.code_file);
}

void Explorer::finish(Analysis& analysis, bool points_to_doctor) {
  analysis.code().finder.check_unchanged();
  if (code_) code_->commit();
  analysis.finish(*page_, points_to_doctor);
  if (written_.is_thinned)
    tell("the page has merged neighbouring samples to stay quick; --time or --pid gives exact numbers");
  if (exploration_.code == Exploration::Code::inside)
    tell(fmt::format("the page holds instructions, and lines of {}", counted(written_.source_files, "source file")));
  if (path_.is_standard_output()) return;
  tell("wrote " + path_.path +
       (code_ ? "; its source and instructions are apart, in the private " + code_path_.path : ""));
  if (opens_) open_in_browser(path_.path);
}

}  // namespace perfsym::core
