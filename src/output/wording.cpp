#include "output/wording.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"

namespace perfsym::core {

Unit unit_of(const Profile::Event& event, Weight weight) {
  if (weight == Weight::samples) return Unit::samples;
  return event.counts_time ? Unit::nanoseconds : Unit::events;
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

std::string percentage(std::uint64_t part, std::uint64_t whole) {
  return fmt::format("{:.2f}%", percent_of(part, whole));
}

std::string position_text(std::string_view file, std::uint32_t line, bool has_full_path) {
  if (file.empty()) return "";
  return fmt::format("{}:{}", printable(has_full_path ? file : base_name(file)), line);
}

std::string summary_of(const Whole& sums) {
  const auto& [event, whole, left_out, stitched] = sums;
  return fmt::format(
      "{} {}{} of {}, {}{}{}{}", amount(whole.samples, Unit::samples), event.is_timed ? "interval" : "sample",
      whole.samples == 1 ? "" : "s", printable(event.name), amount(whole.period, unit_of(event, Weight::period)),
      event.counts_time ? "" : " events",
      left_out.samples == 0
          ? ""
          : fmt::format("; the transforms keep {}", percentage(whole.period - left_out.period, whole.period)),
      stitched.samples == 0 ? ""
                            : fmt::format("; {} of stacks are stitched", percentage(stitched.samples, whole.samples)));
}

std::string source_heading(std::string_view file, std::uint32_t line, std::string_view inlined,
                           std::string_view source) {
  std::string heading = position_text(file, line, false);
  if (heading.empty()) return "";
  if (!inlined.empty()) heading += fmt::format(" (inlined {})", printable(inlined));
  return source.empty() ? heading : fmt::format("{}  {}", heading, trimmed(source));
}

}  // namespace perfsym::core
