#include "output/wording.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"

namespace perfsym::core {
namespace {

constexpr std::string_view kEllipsis = "…";

bool starts_character(char byte) { return (static_cast<unsigned char>(byte) & 0xc0U) != 0x80; }

/// The bytes of the first `count` characters.
std::size_t prefix_length(std::string_view text, std::size_t count) {
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (starts_character(text[at]) && count-- == 0) return at;
  }
  return text.size();
}

/// Replaces what lies in more than `depth` angle brackets. Those of operators and of Rust's `<T as Trait>` do not
/// count.
std::string without_deep_arguments(std::string_view name, std::size_t depth) {
  std::string kept;
  std::size_t open = 0;
  for (std::size_t at = 0; at < name.size(); ++at) {
    const std::string_view before = name.substr(0, at);
    if (name[at] == '>' && open > 0 && !before.ends_with('-')) --open;
    if (open <= depth) kept += name[at];
    const bool opens = name[at] == '<' && at > 0 && !before.ends_with("operator") && !before.ends_with("operator<");
    if (opens && open++ == depth) kept += kEllipsis;
  }
  return open == 0 ? kept : std::string(name);
}

}  // namespace

Unit unit_of(const Event& event, Weight weight) {
  if (weight == Weight::samples) return Unit::samples;
  return event.counts_time() ? Unit::nanoseconds : Unit::events;
}

std::string amount(std::uint64_t value, Unit unit) {
  if (unit == Unit::nanoseconds) {
    const auto exact = static_cast<double>(value);
    if (exact >= 1e9) return fmt::format("{:.2f} s", exact / 1e9);
    if (exact >= 1e6) return fmt::format("{:.1f} ms", exact / 1e6);
    return value == 0 ? "0" : fmt::format("{:.1f} us", exact / 1e3);
  }
  std::string digits = std::to_string(value);
  for (std::size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, ",");
  return digits;
}

double percent_of(std::uint64_t part, std::uint64_t whole) {
  return whole == 0 ? 0 : 100.0 * static_cast<double>(part) / static_cast<double>(whole);
}

std::string percentage(std::uint64_t part, std::uint64_t whole) {
  return fmt::format("{:.2f}%", percent_of(part, whole));
}

std::string seconds(std::uint64_t nanoseconds) {
  return fmt::format("{}.{:09}", nanoseconds / 1'000'000'000, nanoseconds % 1'000'000'000);
}

std::string position_text(const SourcePosition& position, bool has_full_path) {
  if (position.file.empty()) return "";
  return fmt::format("{}:{}", printable(has_full_path ? position.file : base_name(position.file)), position.line);
}

std::size_t display_width(std::string_view text) {
  return static_cast<std::size_t>(std::ranges::count_if(text, starts_character));
}

std::string shortened(std::string_view name, std::size_t width) {
  std::string text(name);
  for (std::size_t depth = 4; depth-- > 0 && display_width(text) > width;) text = without_deep_arguments(name, depth);
  const std::size_t length = display_width(text);
  if (length <= width) return text;
  if (width == 0) return "";
  const std::size_t head = (width - 1) / 2;
  const std::size_t tail = width - 1 - head;
  return fmt::format("{}{}{}", text.substr(0, prefix_length(text, head)), kEllipsis,
                     text.substr(prefix_length(text, length - tail)));
}

}  // namespace perfsym::core
