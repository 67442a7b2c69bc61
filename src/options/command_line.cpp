#include "options/command_line.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "base/text.h"

namespace perfsym::core {

CommandLine::Option& CommandLine::option(std::string_view names, std::string_view value, std::string_view help,
                                         Setter set) {
  return options.emplace_back(Option{std::string(names), std::string(value), std::string(help),
                                     names.starts_with('-') ? group_ : "Arguments", std::move(set)});
}

CommandLine::Option& CommandLine::option(std::string_view names, std::string_view value, std::string_view help,
                                         std::string& target) {
  return option(names, value, help, [&target](const std::string& text) {
    if (text.empty()) throw Error("the value is empty");
    target = text;
  });
}

CommandLine::Option& CommandLine::option(std::string_view names, std::string_view value, std::string_view help,
                                         std::vector<std::string>& target) {
  Option& added = option(names, value, help, [&target](const std::string& text) { target.push_back(text); });
  added.is_repeated = true;
  return added;
}

void CommandLine::flag(std::string_view names, std::string_view help, bool& target, bool value) {
  option(names, "", help, [&target, value](const std::string& /*nothing*/) { target = value; });
}

CommandLine::Option& CommandLine::choice(std::string_view names, std::string_view words, std::string_view help,
                                         std::function<void(std::size_t)> set) {
  return option(names, words, help, [words, set = std::move(set)](const std::string& text) {
    const std::vector<std::string_view> allowed = split(words, '|');
    const auto found = std::ranges::find(allowed, text);
    if (found == allowed.end()) throw Error(fmt::format("'{}' is not one of {}", text, words));
    set(static_cast<std::size_t>(found - allowed.begin()));
  });
}

void CommandLine::default_by_ending(std::string_view names, const std::string& path,
                                    std::vector<std::pair<std::string_view, std::string_view>> values) {
  Option& chosen = *std::ranges::find(options, names, &Option::names);
  chosen.if_absent = [&path, values = std::move(values), set = chosen.set] {
    const auto fitting = std::ranges::find_if(values, [&](const auto& value) { return path.ends_with(value.first); });
    if (fitting != values.end()) set(std::string(fitting->second));
  };
}

void CommandLine::takes_command(std::vector<std::string>& command, std::vector<std::string>& passed_on) {
  command_ = &command;
  passed_on_ = &passed_on;
  option("COMMAND", "COMMAND", "A program and its arguments", command);
}

std::uint64_t number_in(std::string_view text, std::uint64_t lowest, std::uint64_t highest) {
  const auto number = parse_decimal(text);
  if (!number || *number < lowest || *number > highest)
    throw Error(fmt::format("'{}' is not a number from {} to {}", text, lowest, highest));
  return *number;
}

double percent_from(std::string_view text, double highest) {
  const std::string_view digits = trimmed(text.substr(0, text.size() - (text.ends_with('%') ? 1 : 0)));
  double percent = -1;
  if (std::from_chars(digits.data(), digits.data() + digits.size(), percent).ptr != digits.data() + digits.size() ||
      !(percent >= 0 && percent <= highest))
    throw Error(fmt::format("'{}' is not a percentage from 0 to {:g}", text, highest));
  return percent;
}

std::uint64_t time_from(std::string_view text) {
  const auto time = parse_seconds(text);
  if (!time) throw Error(fmt::format("'{}' is not a time in seconds, such as 668.184339", text));
  return *time;
}

}  // namespace perfsym::core
