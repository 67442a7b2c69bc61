#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <fmt/format.h>

#include "base/spelling.h"
#include "base/text.h"
#include "options/command_line.h"

namespace perfsym::core {
namespace {

void add_to_parser(CLI::App& parser, const CommandLine::Option& option) {
  const auto set = [&option](const std::string& value) {
    try {
      option.set(value);
    } catch (const Error& error) {
      const std::string_view message = error.what();
      throw UsageError(message.starts_with('-') ? std::string(message)
                                                : fmt::format("{}: {}", split(option.names, ',').back(), message));
    }
  };
  CLI::Option* added = nullptr;
  if (option.value.empty()) {
    added = parser.add_flag_callback(
                      option.names, [set] { set(""); }, option.help)
                ->disable_flag_override()
                ->trigger_on_parse();
  } else if (option.names.starts_with('-') && !option.takes_many) {
    added = parser.add_option_function<std::string>(option.names, set, option.help)
                ->type_name(option.value)
                ->trigger_on_parse();
  } else if (option.is_repeated || option.takes_many) {
    added = parser
                .add_option_function<std::vector<std::string>>(
                    option.names, [set](const std::vector<std::string>& values) { std::ranges::for_each(values, set); },
                    option.help)
                ->type_name(option.takes_many ? option.value : "");
  } else {
    added = parser.add_option_function<std::string>(option.names, set, option.help)->type_name("");
  }
  added->group(option.help.empty() ? "" : option.group)->required(option.is_required);
}

}  // namespace

std::vector<std::string> CommandLine::own_arguments(const std::vector<std::string>& arguments) const {
  if (command_ == nullptr) return arguments;
  std::vector<std::string> own;
  auto word = arguments.begin();
  for (; word != arguments.end() && *word != "--" && (word->starts_with('-') || !passed_on_->empty()); ++word) {
    const std::string flag = word->substr(0, word->starts_with("--") ? word->find('=') : 2);
    const auto known = std::ranges::find_if(options, [&](const Option& option) {
      return flag.starts_with('-') && std::ranges::count(split(option.names, ','), flag) > 0;
    });
    (known != options.end() || flag == "-h" || flag == "--help" ? own : *passed_on_).push_back(*word);
    if (known != options.end() && !known->value.empty() && flag == *word && word + 1 != arguments.end())
      own.push_back(*++word);
  }
  command_->assign(word + (word != arguments.end() && *word == "--" ? 1 : 0), arguments.end());
  return own;
}

std::string CommandLine::parse(const std::vector<std::string>& arguments) const {
  CLI::App parser(summary, name);
  parser.set_help_flag("-h,--help", "Show this help");
  parser.get_formatter()->column_width(32);
  std::string footer = "Examples:";
  for (const std::string& example : examples) footer += "\n  " + example;
  parser.footer(footer);
  for (const Option& option : options) add_to_parser(parser, option);

  std::vector<std::string> reversed;
  bool options_have_ended = false;
  for (const std::string& argument : own_arguments(arguments)) {
    // An unknown option must be refused by name, and not be taken for a positional argument.
    const std::string flag = argument.substr(0, argument.find('='));
    options_have_ended |= argument == "--";
    const bool is_unknown =
        !options_have_ended && flag.starts_with("--") && parser.get_option_no_throw(flag) == nullptr;
    if (is_unknown) {
      std::vector<std::string_view> known;
      for (const Option& option : options) known.push_back(split(option.names, ',').back());
      const std::string_view nearest = nearest_word(flag, known);
      throw UsageError(fmt::format("the option {} is not supported{}", flag,
                                   nearest.empty() ? "" : fmt::format("; the nearest is {}", nearest)));
    }
    const auto valued = std::ranges::find_if(
        options, [&](const Option& option) { return option.may_have_value && option.names.ends_with(flag); });
    if (!options_have_ended && flag != argument && flag.starts_with("--") && valued != options.end()) {
      valued->set(argument.substr(flag.size() + 1));
      continue;
    }
    // As in perf, this one takes a value only after '='.
    reversed.insert(reversed.begin(), argument == "--itrace" ? "--itrace=b" : argument);
  }
  try {
    parser.parse(reversed);
  } catch (const CLI::CallForHelp&) {
    return parser.help();
  } catch (const CLI::ExtrasError&) {
    const std::string extra = parser.remaining().empty() ? "" : parser.remaining().front();
    throw UsageError(extra.starts_with('-')
                         ? fmt::format("the option {} is not supported", extra)
                         : fmt::format("unexpected argument '{}'; a recording is given with -i FILE", extra));
  } catch (const CLI::ParseError& error) {
    throw UsageError(error.what());
  }
  for (const Option& option : options) {
    if (option.if_absent && parser.count(option.names) == 0) option.if_absent();
  }
  return "";
}

}  // namespace perfsym::core
