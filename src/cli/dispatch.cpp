#include "cli/dispatch.h"

#include <fmt/format.h>

#include "base/parts.h"
#include "base/spelling.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/other_programs.h"
#include "cli/terminal.h"

namespace perfsym::core {
namespace {

/// perf takes a few options before the command. Those about its pager mean nothing here.
std::vector<std::string> with_command_first(std::vector<std::string> arguments) {
  std::vector<std::string> moved;
  while (!arguments.empty() && (arguments.front() == "--no-pager" || arguments.front().starts_with("--buildid-dir"))) {
    const auto end = arguments.begin() + (arguments.front() == "--buildid-dir" && arguments.size() > 1 ? 2 : 1);
    if (arguments.front() != "--no-pager") moved.insert(moved.end(), arguments.begin(), end);
    arguments.erase(arguments.begin(), end);
  }
  if (arguments.empty() || arguments.front() == "--help" || arguments.front() == "-h") return {"help"};
  if (arguments.front() != "buildid-list") arguments.insert(arguments.begin() + 1, moved.begin(), moved.end());
  return arguments;
}

/// A name that is near no command may be an alias of perf's, or one of its future commands.
void refuse_if_mistyped(std::string_view name) {
  constexpr std::string_view kOfPerf =
      "bench buildid-cache c2c check config daemon data evlist ftrace inject iostat kallsyms kmem kvm kwork list lock "
      "mem probe record sched stat test timechart trace";
  std::vector<std::string_view> known;
  for (const CommandEntry& entry : all_commands()) known.push_back(entry.name);
  std::ranges::copy(split(kOfPerf, ' '), std::back_inserter(known));
  if (const std::string_view nearest = nearest_word(name, known); !nearest.empty() && nearest != name)
    throw UsageError(fmt::format("there is no command {}; the nearest is {}", name, nearest));
}

}  // namespace

int run_perfsym(std::string_view program, const std::vector<std::string>& given) {
  std::vector<std::string> arguments = with_command_first(given);
  const std::string name = arguments.front();
  arguments.erase(arguments.begin());
  if (base_name(program) == "perf" && name != "script" && name != "buildid-list") run_real_perf(given);
  if (name == "--version" || name == "version") {
    OutputFile("-").write(version_text());
    return 0;
  }
  const auto entry = std::ranges::find(all_commands(), name, &CommandEntry::name);
  if (entry == all_commands().end() && name.starts_with('-'))
    throw UsageError("the option " + name + " is not supported before a command; see perfsym --help");
  if (entry == all_commands().end()) {
    refuse_if_mistyped(name);
    run_real_perf(given);
  }

  const std::unique_ptr<Command> command = entry->make();
  try {
    if (const std::string help = entry->line_for(*command).parse(arguments); !help.empty()) {
      OutputFile("-").write(help);
      return 0;
    }
    exit_quickly(command->run(arguments));
  } catch (const UsageError& error) {
    throw UsageError(std::string(error.what()) + "; see perfsym " + name + " --help");
  }
}

}  // namespace perfsym::core
