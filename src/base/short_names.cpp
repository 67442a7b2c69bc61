#include "base/short_names.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <bit>
#include <cctype>
#include <map>
#include <set>

namespace perfsym::core {
namespace {

constexpr std::string_view kEllipsis = "…";

/// The bytes of the longest start that fits into so many columns.
std::size_t prefix_length(std::string_view text, std::size_t columns) {
  std::size_t length = 0;
  while (length < text.size()) {
    const auto size = static_cast<std::size_t>(std::max(1, std::countl_one(static_cast<unsigned char>(text[length]))));
    const std::size_t width = display_width(text.substr(length, size));
    if (width > columns) break;
    columns -= width;
    length += size;
  }
  return length;
}

/// Whether the '<' at `at` starts template arguments. That of an operator and that of Rust's `<T as Trait>` do not.
bool opens_arguments(std::string_view name, std::size_t at) {
  const std::string_view before = name.substr(0, at);
  return at > 0 && !before.ends_with("operator") && !before.ends_with("operator<");
}

/// Puts `mark` for the arguments that lie in more than `depth` angle brackets, with their brackets.
std::string without_deep_arguments(std::string_view name, std::size_t depth, std::string_view mark) {
  std::string kept;
  std::size_t open = 0;
  for (std::size_t at = 0; at < name.size(); ++at) {
    if (name[at] == '<' && opens_arguments(name, at) && open++ == depth) kept += mark;
    if (open <= depth) kept += name[at];
    if (name[at] == '>' && open > 0 && name[at - 1] != '-') --open;
  }
  return open == 0 ? kept : std::string(name);
}

/// Where the first scope of a name ends, or npos. Brackets hide theirs.
std::size_t end_of_first_scope(std::string_view name) {
  static const RE2 suffix(R"(^(\d|(cold|part|isra|constprop|llvm|lto_priv|abi0)\b))");
  int open = 0;
  bool is_first_word = true;  // A file's name may follow.
  for (std::size_t at = 0; at + 2 < name.size(); ++at) {
    if (name[at] == '(' || name[at] == '{' || (name[at] == '<' && at > 0)) ++open;
    if ((name[at] == ')' || name[at] == '}' || name[at] == '>') && open > 0) --open;
    if (open == 0 && name.substr(at).starts_with("::")) return at + 2;
    is_first_word &= open > 0 || name[at] != ' ';
    if (open == 0 && is_first_word && name[at] == '.' && !RE2::PartialMatch(std::string(name.substr(at + 1)), suffix))
      return at + 1;
  }
  return std::string_view::npos;
}

bool is_word_character(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || (c & 0x80) != 0;
}

/// The word of `name` in which it first differs from `other`.
std::string_view differing_word(std::string_view name, std::string_view other) {
  auto start = std::ranges::mismatch(name, other).in1;
  while (start != name.begin() && is_word_character(start[-1])) --start;
  start = std::find_if(start, name.end(), is_word_character);
  return {start, std::find_if_not(start, name.end(), is_word_character)};
}

}  // namespace

std::size_t display_width(std::string_view text) {
  // fmt pads by width, which it does not tell otherwise.
  const std::size_t room = 2 * text.size();
  return room + text.size() - fmt::formatted_size("{:{}}", text, room);
}

std::string without_template_arguments(std::string_view name) { return without_deep_arguments(name, 0, ""); }

std::string shortened(std::string_view name, std::size_t width) {
  std::string text(name);
  for (std::size_t depth = 4; depth-- > 0 && display_width(text) > width;)
    text = without_deep_arguments(name, depth, "<…>");
  static const RE2 parameters(R"((\w)\([^()]{2,}\))");
  if (display_width(text) > width) RE2::GlobalReplace(&text, parameters, "\\1(…)");
  for (std::string rest = text; display_width(text) > width && end_of_first_scope(rest) != std::string::npos;) {
    rest.erase(0, end_of_first_scope(rest));
    text = fmt::format("{}{}", kEllipsis, rest);
  }
  const std::size_t length = display_width(text);
  if (length <= width) return text;
  if (width == 0) return "";
  const std::size_t head = (width - 1) / 2;
  const std::size_t tail = width - 1 - head;
  std::string_view rest = std::string_view(text).substr(prefix_length(text, length - tail));
  if (display_width(rest) > tail) rest.remove_prefix(prefix_length(rest, 2));  // half a wide character
  return fmt::format("{}{}{}", text.substr(0, prefix_length(text, head)), kEllipsis, rest);
}

std::vector<std::string> distinctly_shortened(std::span<const std::string> names, std::span<const std::size_t> widths) {
  std::vector<std::string> texts;
  std::map<std::string, std::set<std::string_view>> meanings;
  for (const std::string& name : names)
    meanings[texts.emplace_back(shortened(name, widths[texts.size()]))].insert(name);
  std::map<std::string, std::string_view> taken;
  for (std::size_t index = 0; index < names.size(); ++index) {
    if (texts[index] == names[index] || meanings[texts[index]].size() == 1) taken.emplace(texts[index], names[index]);
  }
  for (std::size_t index = 0; index < names.size(); ++index) {
    const std::string_view name = names[index];
    const std::set<std::string_view>& alike = meanings[texts[index]];
    if (texts[index] == name || alike.size() == 1) continue;
    // Of its two neighbours in order, the more similar one is the harder to tell it from.
    const auto own = alike.find(name);
    std::string_view word;
    for (const auto other : {own == alike.begin() ? alike.end() : std::prev(own), std::next(own)}) {
      if (other == alike.end()) continue;
      if (const std::string_view next = differing_word(name, *other); word.empty() || next.data() > word.data())
        word = next;
    }
    const std::size_t width = widths[index];
    std::string mark = word.empty() ? "" : fmt::format(" ‹{}›", shortened(word, std::max<std::size_t>(width / 3, 1)));
    for (std::size_t number = 2;; mark = fmt::format(" #{}", number++)) {
      texts[index] = shortened(name, width - std::min(width, display_width(mark))) + mark;
      if (taken.try_emplace(texts[index], name).first->second == name) break;
    }
  }
  return texts;
}

}  // namespace perfsym::core
