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

CommandLine::Option& CommandLine::flag(std::string_view names, std::string_view help, std::function<void(bool)> turn) {
  return option(names, "", help, [turn = std::move(turn)](const std::string& text) { turn(text != "0"); });
}

CommandLine::Option& CommandLine::flag(std::string_view names, std::string_view help, bool& target, bool value) {
  return flag(names, help, [&target, value](bool is_on) { target = is_on == value; });
}

CommandLine::Option& CommandLine::choice(std::string_view names, std::string_view words, std::string_view help,
                                         Setter set) {
  return option(names, words, help, [words, set = std::move(set)](const std::string& text) {
    if (std::ranges::count(split(words, '|'), text) == 0)
      throw Error(fmt::format("'{}' is not one of {}", text, words));
    set(text);
  });
}

CommandLine::Option& CommandLine::number(std::string_view names, std::string_view help,
                                         std::optional<std::size_t>& target, std::uint64_t highest) {
  return option(names, "N", help,
                [&target, highest](const std::string& text) { target = number_in(text, 0, highest); });
}

const CommandLine::Option* CommandLine::find(std::string_view flag) const {
  const auto found = std::ranges::find_if(
      options, [&](const Option& one) { return std::ranges::count(split(one.names, ','), flag) > 0; });
  return found == options.end() || !flag.starts_with('-') ? nullptr : &*found;
}

void CommandLine::set(std::string_view library_name, const std::string& value) const {
  std::string word(library_name);
  std::ranges::replace(word, '_', '-');
  const auto aliased = std::ranges::find(options, library_name, &Option::alias);
  const Option* plain = aliased != options.end() && !word.empty() ? &*aliased : find("--" + word);
  const Option* chosen = plain != nullptr ? plain : find("--no-" + word);
  if (chosen == nullptr) throw UsageError(fmt::format("there is no option {}", library_name));
  try {
    if (chosen->value.empty() && value != "0" && value != "1")
      throw Error(fmt::format("'{}' is neither 0 nor 1", value));
    chosen->set(plain != nullptr ? value : value == "0" ? "1" : "0");
  } catch (const Error& error) {
    throw UsageError(fmt::format("option {}: {}", library_name, error.what()));
  }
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
