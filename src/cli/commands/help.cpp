#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.h"
#include "build_config.h"
#include "cli/command.h"

namespace perfsym::core {
namespace {

constexpr std::string_view kPurpose = "exact stacks, source lines and instructions from Linux perf recordings";

void for_each_command_line(const std::function<void(const CommandEntry&, const CommandLine&)>& visit) {
  for (const CommandEntry& entry : all_commands()) visit(entry, entry.line_for(*entry.make()));
}

std::string overview() {
  std::string text = fmt::format("perfsym: {}\n\nUsage: perfsym COMMAND [OPTIONS]\n\n", kPurpose);
  for (const CommandEntry& entry : all_commands()) text += fmt::format("  {:14}{}\n", entry.name, entry.summary);
  return text + R"(
Other commands, such as record and stat, go to perf. `perfsym COMMAND --help` has the options.

Examples:
  perf record --call-graph dwarf ./myapp
  perfsym flamegraph
  perfsym report --callers malloc
)";
}

std::string roff(std::string_view text) {
  std::string escaped = "\\&";
  for (const char c : text) escaped += c == '-' ? std::string("\\-") : std::string(1, c);
  return escaped;
}

std::string man_page() {
  std::string commands;
  std::map<std::string, std::string> shared;
  for_each_command_line([&](const CommandEntry& entry, const CommandLine& line) {
    commands += fmt::format(".SS {}\n{}.\n", roff(entry.name), roff(entry.summary));
    std::map<std::string, std::string> groups;
    for (const CommandLine::Option& option : line.options) {
      const bool is_own = option.group == "Options" || option.group == "Arguments";
      (is_own ? commands : groups[option.group]) +=
          fmt::format(".TP\n\\fB{}\\fR {}\n{}.\n", roff(option.names),
                      option.names.starts_with('-') ? option.value : "", roff(option.help));
    }
    shared.merge(groups);
    commands += ".PP\n.EX\n";
    for (const std::string& example : line.examples) commands += roff(example) + "\n";
    commands += ".EE\n";
  });
  std::string text = fmt::format(
      ".TH PERFSYM 1 \"\" \"perfsym {}\"\n.SH NAME\nperfsym \\- {}\n.SH SYNOPSIS\n.B perfsym\nCOMMAND [OPTIONS]\n.SH "
      "COMMANDS\nThose that are not listed go to perf.\n{}.SH SHARED OPTIONS\n",
      PERFSYM_VERSION, kPurpose, commands);
  for (const auto& [group, options] : shared) text += fmt::format(".SS {}\n{}", group, options);
  return text +
         ".SH EXIT STATUS\n0 on success, 1 on a failure, 2 on a mistake in the arguments, 3 if diff --fail-over finds "
         "growth.\n.SH SEE ALSO\n.BR perf "
         "(1)\n";
}

/// zsh reads it too, after bashcompinit.
std::string bash_completion() {
  std::vector<std::string_view> names;
  std::string choices;
  std::string options;
  for_each_command_line([&](const CommandEntry& entry, const CommandLine& line) {
    names.push_back(entry.name);
    std::vector<std::string_view> flags{"--help"};
    for (const CommandLine::Option& option : line.options) {
      const std::string_view flag = option.name();
      if (flag.starts_with('-')) flags.push_back(flag);
      if (option.value.find('|') != std::string::npos)
        choices +=
            fmt::format("    '{} {}') words='{}' ;;\n", entry.name, flag, fmt::join(split(option.value, '|'), " "));
    }
    options += fmt::format("    '{} '*' -'*) words='{}' ;;\n", entry.name, fmt::join(flags, " "));
  });
  return fmt::format(R"sh(_perfsym() {{
  local current=${{COMP_WORDS[COMP_CWORD]}} previous=${{COMP_WORDS[COMP_CWORD - 1]}} words=
  case "${{COMP_WORDS[1]}} $previous $current" in
{}  esac
  case "${{COMP_WORDS[1]}} $previous" in
{}  esac
  if ((COMP_CWORD == 1)); then words='{}'; fi
  COMPREPLY=($(compgen -W "$words" -- "$current"))
}}
complete -o default -F _perfsym perfsym
)sh",
                     options, choices, fmt::join(names, " "));
}

class HelpCommand : public Command {
 public:
  void declare(CommandLine& line) override {
    line.examples = {"perfsym help script", "source <(perfsym help --format bash)"};
    line.option("COMMAND", "COMMAND", "The command to describe", topic_);
    line.choice("--format", "text|man|bash", "Help (default), the man page, or completion",
                [this](const std::string& word) {
                  make_text_ = word == "man" ? man_page : word == "bash" ? bash_completion : overview;
                });
    declare_output(line);
  }

  int run(const std::vector<std::string>& /*arguments*/) override {
    const auto entry = std::ranges::find(all_commands(), topic_, &CommandEntry::name);
    if (!topic_.empty() && entry == all_commands().end())
      throw UsageError(fmt::format("there is no command {}", topic_));
    OutputFile& output = open_output({});
    output.write(topic_.empty() ? make_text_() : entry->line_for(*entry->make()).parse({"--help"}));
    output.commit();
    return 0;
  }

 private:
  std::string topic_;
  std::string (*make_text_)() = overview;
};

}  // namespace

std::unique_ptr<Command> make_help_command() { return std::make_unique<HelpCommand>(); }

}  // namespace perfsym::core
