#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"

namespace perfsym::core {

/// A mistake in the arguments.
class UsageError : public Error {
 public:
  using Error::Error;
};

/// One command's options, as data for the parser, the help, the man page and completion.
class CommandLine {
 public:
  /// May throw Error.
  using Setter = std::function<void(const std::string&)>;

  struct Option {
    /// The last of them.
    [[nodiscard]] std::string_view name() const { return std::string_view(names).substr(names.rfind(',') + 1); }
    std::string names;  ///< Such as "-i,--input"; without dashes for a positional argument.
    std::string value;  ///< Such as "FILE" or "text|jsonl"; empty for a flag.
    std::string help;
    std::string group;
    Setter set;
    bool is_required = false;
    bool is_repeated = false;
    bool takes_many = false;          ///< All words up to the next option are its values.
    bool may_have_value = false;      ///< It takes one only after '='.
    std::string alias;                ///< Its name in the library, if that is not its long one.
    std::function<void()> if_absent;  ///< Called after all others are set.
  };

  CommandLine(std::string_view command, std::string_view what_it_does) : name(command), summary(what_it_does) {}

  /// For the options that follow.
  void start_group(std::string_view title) { group_ = title; }
  Option& option(std::string_view names, std::string_view value, std::string_view help, Setter set);
  Option& option(std::string_view names, std::string_view value, std::string_view help, std::string& target);
  /// It may be given many times.
  Option& option(std::string_view names, std::string_view value, std::string_view help,
                 std::vector<std::string>& target);
  /// Only the library turns a flag off, for which `turn` gets false.
  Option& flag(std::string_view names, std::string_view help, std::function<void(bool)> turn);
  Option& flag(std::string_view names, std::string_view help, bool& target, bool value = true);
  /// `words` is such as "text|jsonl".
  Option& choice(std::string_view names, std::string_view words, std::string_view help, Setter set);

  Option& number(std::string_view names, std::string_view help, std::optional<std::size_t>& target,
                 std::uint64_t highest = INT32_MAX);

  /// If that option is not given, it gets the value that goes with the ending of `path`, as it is after parsing.
  void default_by_ending(std::string_view names, const std::string& path,
                         std::vector<std::pair<std::string_view, std::string_view>> values);

  /// The words after `--`, or from the first that is no option, go to `command`. Unknown options and their values go to
  /// `passed_on`; they need the `--`.
  void takes_command(std::vector<std::string>& command, std::vector<std::string>& passed_on);

  /// Calls the setters in the order of the arguments. Returns the help if that was asked for, else "". Throws
  /// UsageError.
  [[nodiscard]] std::string parse(const std::vector<std::string>& arguments) const;
  /// Sets one option as the library names it: `max_stack` for --max-stack. A flag takes "1" or "0", and `cache` is the
  /// opposite of --no-cache. Throws UsageError.
  void set(std::string_view library_name, const std::string& value) const;

  std::string name;
  std::string summary;
  std::vector<std::string> examples;
  std::vector<Option> options;

 private:
  [[nodiscard]] std::vector<std::string> own_arguments(const std::vector<std::string>& arguments) const;
  /// By any of its names with their dashes; null if there is none.
  [[nodiscard]] const Option* find(std::string_view flag) const;
  [[nodiscard]] std::string help_text() const;

  std::string group_ = "Options";
  std::vector<std::string>* command_ = nullptr;
  std::vector<std::string>* passed_on_ = nullptr;
};

/// These throw Error.
std::uint64_t number_in(std::string_view text, std::uint64_t lowest, std::uint64_t highest);
std::uint64_t time_from(std::string_view text);
/// From 0 to `highest`, with or without its sign.
double percent_from(std::string_view text, double highest = 100);

}  // namespace perfsym::core
