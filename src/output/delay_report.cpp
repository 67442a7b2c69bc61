#include "output/delay_report.h"

#include "output/json_object.h"
#include "output/table.h"
#include "query/short_names.h"

namespace perfsym::core {
namespace {

std::string duration(std::uint64_t nanoseconds) { return amount(nanoseconds, Unit::nanoseconds); }
std::uint64_t bucket_start(unsigned power) { return (std::uint64_t{1} << power) / 2; }

JsonObject& add_durations(JsonObject& json, const Durations& durations, const std::string& prefix) {
  json.number(prefix + "total", durations.total).number(prefix + "median", durations.percentile(50));
  return json.number(prefix + "p99", durations.percentile(99)).number(prefix + "longest", durations.percentile(100));
}

JsonObject path_json(const CallPath& path) {
  std::vector<std::string> names;
  for (const std::string_view function : path.functions) names.push_back(json_string(function));
  JsonObject json;
  return json.text_or_null("comm", path.comm)
      .number_or_null("tid", static_cast<std::uint32_t>(path.tid))
      .raw("stack", fmt::format("[{}]", fmt::join(names, ",")));
}

std::string delay_json(const Delay& delay, bool is_wait) {
  JsonObject json;
  json.text(is_wait ? "function" : "call", delay.name);
  if (is_wait)
    json.text_or_null("dso", delay.binary).text("state", name_of(delay.state)).text_or_null("wait", delay.kind);
  add_durations(json.number("count", delay.durations.lengths.size() + delay.untimed), delay.durations, "");
  if (!is_wait) json.number("untimed", delay.untimed);
  std::vector<JsonObject> buckets;
  for (const auto& [power, count] : delay.durations.histogram())
    buckets.emplace_back().number("from", bucket_start(power)).number("count", count);
  std::vector<JsonObject> cases;
  for (const Delay::Case& one : delay.longest)
    cases.push_back(path_json(one.path).number("time", one.time).number("duration", one.length));
  std::vector<JsonObject> wakers;
  for (const Delay::Waker& waker : delay.wakers) {
    JsonObject& one = wakers.emplace_back(path_json(waker.path));
    add_durations(one.flag("interrupt", waker.is_interrupt).number("count", waker.until_running.lengths.size()),
                  waker.until_running, "delay_");
  }
  json.list("histogram", buckets).list("slowest", cases);
  return (is_wait ? json.list("wakers", wakers) : json).line();
}

/// From the innermost, on up to three lines.
std::string path_text(const CallPath& path, std::size_t width) {
  constexpr std::size_t kIndent = 6;
  constexpr std::size_t kMostLines = 3;
  std::vector<std::string> lines{""};
  for (const std::string_view function : path.functions) {
    const std::string step = (lines.front().empty() ? "" : "← ") +
                             (width == 0 ? printable(function) : shortened(printable(function), width / 2));
    if (width > 0 && !lines.back().empty() && kIndent + display_width(lines.back()) + display_width(step) + 3 > width) {
      if (lines.size() == kMostLines) {
        lines.back() += " …";
        break;
      }
      lines.emplace_back();
    }
    lines.back() += (lines.back().empty() ? "" : " ") + step;
  }
  std::string text;
  for (const std::string& line : lines) text += fmt::format("{:{}}{}\n", "", kIndent, line);
  return text;
}

std::string details_of(const Delay& delay, std::size_t width) {
  constexpr std::uint64_t kLongestBar = 40;
  constexpr std::size_t kMostWakers = 3;
  std::string text =
      fmt::format("\n{}{}\n", shortened(printable(delay.name), width == 0 ? SIZE_MAX : width / 2),
                  delay.state == ThreadState::none
                      ? ""
                      : fmt::format(", {}{}{}", name_of(delay.state), delay.kind.empty() ? "" : ": ", delay.kind));
  auto counts = delay.durations.histogram();
  if (counts.empty()) return "";
  const std::uint64_t most =
      std::ranges::max_element(counts, {}, [](const auto& bucket) { return bucket.second; })->second;
  for (unsigned power = counts.begin()->first; power <= counts.rbegin()->first; ++power) {
    const std::string bar((counts[power] * kLongestBar + most - 1) / most, '#');
    text += fmt::format("  from {:>9} {:>9}{}{}\n", duration(bucket_start(power)), amount(counts[power], Unit::samples),
                        bar.empty() ? "" : " ", bar);
  }
  for (const Delay::Case& one : delay.longest)
    text += fmt::format("  {} at {} in {} {}\n{}", duration(one.length), seconds(one.time), printable(one.path.comm),
                        one.path.tid, path_text(one.path, width));
  for (const Delay::Waker& waker : std::span(delay.wakers).first(std::min(kMostWakers, delay.wakers.size()))) {
    text += fmt::format(
        "  {} ended by {}; running {} later (median), {} at most\n{}",
        amount(waker.until_running.lengths.size(), Unit::samples),
        waker.is_interrupt ? "an interrupt" : fmt::format("{} {}", printable(waker.path.comm), waker.path.tid),
        duration(waker.until_running.percentile(50)), duration(waker.until_running.percentile(100)),
        path_text(waker.path, width));
  }
  return text;
}

}  // namespace

std::string delay_text(std::span<const Delay> delays, bool are_waits, std::size_t detailed, const TableStyle& style) {
  const std::span<const Delay> shown = delays.first(std::min(style.most_rows, delays.size()));
  std::string text;
  if (style.format == TableFormat::jsonl) {
    for (const Delay& delay : shown) text += delay_json(delay, are_waits);
    return text;
  }
  Table table{{{"Total"}, {"Count"}, {"Median"}, {"99%"}, {"Longest"}}};
  if (are_waits) table.columns.insert(table.columns.end(), {{"State", false}, {"Wait", false}});
  table.columns.push_back({are_waits ? "Function" : "Call", false});
  for (const Delay& delay : shown) {
    const Durations& all = delay.durations;
    auto& row = table.rows.emplace_back(
        std::vector{duration(all.total), amount(all.lengths.size() + delay.untimed, Unit::samples),
                    duration(all.percentile(50)), duration(all.percentile(99)), duration(all.percentile(100))});
    if (are_waits) row.insert(row.end(), {std::string(name_of(delay.state)), std::string(delay.kind)});
    row.push_back(printable(delay.name) +
                  (delay.untimed == 0 ? "" : fmt::format(" ({} without an entry)", delay.untimed)));
  }
  text = table.text(style.width) + style.ending(delays.size());
  for (const Delay& delay : shown.first(std::min(detailed, shown.size()))) text += details_of(delay, style.width);
  return text;
}

}  // namespace perfsym::core
