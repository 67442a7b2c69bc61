#include "output/wording.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"

namespace perfsym::core {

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

std::string position_text(const SourcePosition& position, bool has_full_path) {
  if (position.file.empty()) return "";
  return fmt::format("{}:{}", printable(has_full_path ? position.file : base_name(position.file)), position.line);
}

}  // namespace perfsym::core
