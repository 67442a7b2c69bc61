#include <fmt/format.h>
#include <fmt/ranges.h>
#include <getopt.h>

#include <algorithm>
#include <deque>
#include <set>
#include <utility>

#include "base/spelling.h"
#include "base/text.h"
#include "options/command_line.h"

namespace perfsym::core {
namespace {

void apply(const CommandLine::Option& option, const std::string& value) try {
  option.set(value);
} catch (const Error& error) {
  const std::string_view message = error.what();
  throw UsageError(message.starts_with('-') ? std::string(message) : fmt::format("{}: {}", option.name(), message));
}

/// The options as `getopt_long` wants them. It gives a long one as `kFirstLong` plus its index.
struct GetoptTables {
  static constexpr int kFirstLong = 256;

  explicit GetoptTables(const std::vector<CommandLine::Option>& options) {
    for (const CommandLine::Option& one : options) {
      const int takes = one.may_have_value ? optional_argument : one.value.empty() ? no_argument : required_argument;
      for (const std::string_view name : split(one.names, ',')) {
        if (name.starts_with("--")) {
          words.push_back({names.emplace_back(name.substr(2)).c_str(), takes, nullptr,
                           kFirstLong + static_cast<int>(&one - options.data())});
        } else if (name.starts_with('-')) {
          letters.append(name.substr(1)).append(takes == required_argument ? ":" : "");
        }
      }
    }
    words.emplace_back();
  }

  std::string letters = "-:h";  ///< Arguments come in their order, and a missing value is told apart.
  std::deque<std::string> names;
  std::vector<option> words;
};

}  // namespace

std::vector<std::string> CommandLine::own_arguments(const std::vector<std::string>& arguments) const {
  if (command_ == nullptr) return arguments;
  std::vector<std::string> own;
  auto word = arguments.begin();
  for (; word != arguments.end() && *word != "--" && (word->starts_with('-') || !passed_on_->empty()); ++word) {
    const std::string flag = word->substr(0, word->starts_with("--") ? word->find('=') : 2);
    const Option* known = find(flag);
    (known != nullptr || flag == "-h" || flag == "--help" ? own : *passed_on_).push_back(*word);
    if (known != nullptr && !known->value.empty() && flag == *word && word + 1 != arguments.end())
      own.push_back(*++word);
  }
  command_->assign(word + (word != arguments.end() && *word == "--" ? 1 : 0), arguments.end());
  return own;
}

std::string CommandLine::help_text() const {
  constexpr std::size_t kColumn = 32;
  std::string usage;
  std::vector<std::pair<std::string, std::string>> groups{
      {"Arguments", ""}, {"Options", fmt::format("{:{}}Show this help\n", "  -h,--help", kColumn)}};
  for (const Option& one : options) {
    const bool is_named = one.names.starts_with('-');
    if (!is_named)
      usage +=
          fmt::format(fmt::runtime(one.is_required ? " {}{}" : " [{}{}]"), one.names, one.is_repeated ? "..." : "");
    auto group = std::ranges::find(groups, one.group, &decltype(groups)::value_type::first);
    if (group == groups.end()) group = groups.insert(group, {one.group, ""});
    std::string start = fmt::format("  {} {}{}", one.names, is_named ? one.value : "", one.takes_many ? " ..." : "");
    if (start.size() >= kColumn) group->second += std::exchange(start, {}) + "\n";
    group->second += fmt::format("{:{}}{}\n", start, kColumn, one.help);
  }
  std::string text = fmt::format("{}\nUsage: {} [OPTIONS]{}\n", summary, name, usage);
  for (const auto& [title, lines] : groups) text += lines.empty() ? "" : fmt::format("\n{}:\n{}", title, lines);
  return fmt::format("{}\nExamples:\n  {}\n", text, fmt::join(examples, "\n  "));
}

std::string CommandLine::parse(const std::vector<std::string>& arguments) const {
  std::vector<std::string> given = own_arguments(arguments);
  given.insert(given.begin(), name);
  std::vector<char*> pointers;
  std::vector<std::string_view> known;
  std::deque<const Option*> positional;
  for (std::string& word : given) pointers.push_back(word.data());
  for (const Option& one : options)
    one.names.starts_with('-') ? known.push_back(one.name()) : positional.push_back(&one);
  std::set<const Option*> seen;
  const Option* last = nullptr;
  const auto take_argument = [&](const std::string& word) {
    if (last != nullptr && last->takes_many) return apply(*last, word);
    if (positional.empty())
      throw UsageError(fmt::format("unexpected argument '{}'; a recording is given with -i FILE", word));
    apply(**seen.insert(positional.front()).first, word);
    if (!positional.front()->is_repeated) positional.pop_front();
  };

  const GetoptTables tables(options);
  const auto count = static_cast<int>(given.size());
  for (optind = 0; std::max(optind, 1) < count;) {
    const std::string& word = given[std::max(optind, 1)];
    const std::string flag = word.substr(0, word.find('='));
    if (flag == "--help") return help_text();
    // getopt would take the start of a name, which a later option may share.
    if (word.starts_with("--") && word != "--" && find(flag) == nullptr) {
      const std::string_view nearest = nearest_word(flag, known);
      throw UsageError(
          fmt::format("the option {} is not supported{}{}", flag, nearest.empty() ? "" : "; the nearest is ", nearest));
    }
    // NOLINTNEXTLINE(concurrency-mt-unsafe): only a program's main thread parses
    const int code = getopt_long(count, pointers.data(), tables.letters.c_str(), tables.words.data(), nullptr);
    if (code == -1) break;
    if (code == 'h') return help_text();
    if (code == ':') throw UsageError(flag + " needs a value");
    if (code == '?')
      throw UsageError(flag.starts_with("--") ? flag + " takes no value"
                                              : fmt::format("the option -{:c} is not supported", optopt));
    if (code == 1) {
      take_argument(optarg);
    } else {
      last = code >= GetoptTables::kFirstLong ? &options[code - GetoptTables::kFirstLong]
                                              : find(std::string{'-', static_cast<char>(code)});
      apply(**seen.insert(last).first, optarg == nullptr ? "" : optarg);
    }
  }
  last = nullptr;
  std::for_each(given.begin() + std::max(optind, 1), given.end(), take_argument);
  for (const Option& one : options) {
    if (one.is_required && !seen.contains(&one)) throw UsageError(one.names + " is required");
    if (one.if_absent && !seen.contains(&one)) one.if_absent();
  }
  return "";
}

}  // namespace perfsym::core
