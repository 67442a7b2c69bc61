#include <fmt/format.h>
#include <fmt/ranges.h>

#include "query/delays.h"
#include "query/question.h"

namespace perfsym::core {
namespace {

/// One of the details of a delay.
template <class Item>
struct Detail {
  std::size_t row;
  Item item;
};

template <class Fill, class Get>
void add_durations(const Fill& column, const std::string& prefix, Get get) {
  column(prefix + "total", [&](const auto& row) { return get(row).total; });
  for (const auto& part : {std::pair("median", 50U), {"p99", 99U}, {"longest", 100U}})
    column(prefix + part.first, [&](const auto& row) { return get(row).percentile(part.second); });
}

std::string lines_of(const CallPath& path) {
  std::string lines;
  for (const std::string_view function : path.functions) lines += printable(function) + "\n";
  return lines;
}

/// A table of things that have a path.
template <class Item>
auto start_details(Table& table, const std::vector<Detail<const Item*>>& details) {
  using Row = Detail<const Item*>;
  const auto column = table.fill_from(details);
  column("row", &Row::row);
  column("comm", [](const Row& row) { return row.item->path.comm; });
  column("tid", [](const Row& row) { return nonzero(row.item->path.tid); });
  column("stack", [](const Row& row) { return lines_of(row.item->path); }).type = Table::Type::list;
  return column;
}

void add_details(Answer& answer, const std::vector<Delay>& delays, bool are_waits) {
  std::vector<Detail<std::pair<unsigned, std::uint64_t>>> buckets;
  std::vector<Detail<const Delay::Case*>> cases;
  std::vector<Detail<const Delay::Waker*>> wakers;
  for (std::size_t row = 0; row < delays.size(); ++row) {
    for (const auto& bucket : delays[row].durations.histogram()) buckets.push_back({row, bucket});
    for (const Delay::Case& one : delays[row].longest) cases.push_back({row, &one});
    for (const Delay::Waker& one : delays[row].wakers) wakers.push_back({row, &one});
  }
  const auto of_bucket = answer.add_table("histogram").fill_from(buckets);
  of_bucket("row", [](const auto& one) { return one.row; });
  of_bucket("from", [](const auto& one) { return (std::uint64_t{1} << one.item.first) / 2; });
  of_bucket("count", [](const auto& one) { return one.item.second; });
  const auto of_case = start_details(answer.add_table("slowest"), cases);
  of_case("time", [](const auto& one) { return one.item->time; });
  of_case("duration", [](const auto& one) { return one.item->length; });
  if (!are_waits) return;
  const auto of_waker = start_details(answer.add_table("wakers"), wakers);
  of_waker("interrupt", [](const auto& one) { return one.item->is_interrupt; });
  of_waker("count", [](const auto& one) { return one.item->until_running.lengths.size(); });
  add_durations(of_waker, "delay_", [](const auto& one) -> const Durations& { return one.item->until_running; });
}

}  // namespace

Answer rank_delays(Profile& profile, const Question& question) {
  const bool are_waits = question.kind == Question::Kind::waits;
  Delays found = gather_delays(profile, are_waits, question.slowest.value_or(are_waits ? 1 : 3));
  std::vector<Delay>& delays = found.delays;
  Answer answer;
  answer.keep_first(delays, question);
  const auto column = answer.add_table(are_waits ? "waits" : "latency").fill_from(delays);
  column("count", [](const Delay& delay) { return delay.durations.lengths.size() + delay.untimed; });
  add_durations(column, "", [](const Delay& delay) -> const Durations& { return delay.durations; });
  column(are_waits ? "function" : "call", &Delay::name);
  if (are_waits) {
    column("binary", &Delay::binary);
    column("state", [](const Delay& delay) { return name_of(delay.state); });
    column("wait", &Delay::kind);
    column("waker", [](const Delay& delay) -> std::string_view {
      if (delay.wakers.empty()) return "";
      return delay.wakers.front().is_interrupt ? "[interrupt]" : delay.wakers.front().path.comm;
    });
    column("waker_stack", [](const Delay& delay) {
      const CallPath path = delay.wakers.empty() ? CallPath() : delay.wakers.front().path;
      return fmt::format("{}", fmt::join(path.functions.rbegin(), path.functions.rend(), ";"));
    });
    column("dso", &Delay::binary);
    column("idle", &Delay::is_idle);
  } else {
    column("untimed", &Delay::untimed);
    column("unfinished", &Delay::unfinished);
  }
  add_details(answer, delays, are_waits);
  if (!are_waits) return answer;
  const auto of_cause = answer.add_table("causes").fill_from(found.causes);
  of_cause("function", &Cause::name);
  of_cause("state", [](const Cause& cause) { return name_of(cause.state); });
  of_cause("caused", &Cause::caused);
  of_cause("comm", [](const Cause& cause) { return cause.path.comm; });
  of_cause("stack", [](const Cause& cause) { return lines_of(cause.path); }).type = Table::Type::list;
  return answer;
}

}  // namespace perfsym::core
