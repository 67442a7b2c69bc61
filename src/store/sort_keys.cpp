#include "store/sort_keys.h"

#include <fmt/format.h>

#include <array>

#include "base/error.h"
#include "base/text.h"

namespace perfsym::core {
namespace {

std::uint64_t step_from(std::string_view text) {
  for (const auto& [unit, divisor] : {std::pair("ns", 1'000'000'000), {"us", 1'000'000}, {"ms", 1000}, {"s", 1}}) {
    if (!text.ends_with(unit)) continue;
    const std::uint64_t step = parse_seconds(text.substr(0, text.rfind(unit))).value_or(0) / divisor;
    if (step > 0) return step;
  }
  throw Error(fmt::format("'{}' is not a length of time, such as 100ms", text));
}

}  // namespace

SortKeys SortKeys::parse(std::string_view list) {
  using enum SortKey::Kind;

  constexpr auto kKinds = std::to_array<std::pair<std::string_view, SortKey::Kind>>({{"function", function},
                                                                                     {"line", line},
                                                                                     {"file", file},
                                                                                     {"binary", binary},
                                                                                     {"thread", thread},
                                                                                     {"process", process},
                                                                                     {"comm", comm},
                                                                                     {"event", event},
                                                                                     {"recording", recording},
                                                                                     {"host", host},
                                                                                     {"state", state},
                                                                                     {"cpu", cpu},
                                                                                     {"time", time},
                                                                                     {"field", field},
                                                                                     {"branch", branch},
                                                                                     {"data", data},
                                                                                     {"wait", wait}});
  SortKeys parsed{{}};
  for (std::string_view item : split(list, ',')) {
    item = trimmed(item);
    const std::string_view name = item.substr(0, item.find(':'));
    const std::string_view value = item.substr(std::min(item.size(), name.size() + 1));
    const auto* named = std::ranges::find(kKinds, name, &std::pair<std::string_view, SortKey::Kind>::first);
    SortKey key{named == kKinds.end() ? function : named->second};
    if (named == kKinds.end() || (name != item && key.kind != time && key.kind != field))
      throw Error(fmt::format("'{}' is not one of {}", item, kNames));
    if (key.kind == field && value.empty()) throw Error("name the field, as in field:prev_comm");
    if (key.kind == field) key.field = value;
    if (key.kind == time) key.step = step_from(value.empty() ? "100ms" : value);
    const auto is_same = [&](const SortKey& other) { return other.kind == key.kind && other.field == key.field; };
    if (std::ranges::none_of(parsed.keys, is_same)) parsed.keys.push_back(std::move(key));
  }
  if (parsed.has(branch) && parsed.has(data)) throw Error("give either branch or data");
  return parsed;
}

std::vector<Facet> SortKeys::facets() const {
  using enum SortKey::Kind;
  std::vector<Facet> all;
  for (const SortKey& key : keys) {
    const auto add = [&](const std::string& name, const std::string& heading) {
      if (key.kind == field ||
          std::ranges::none_of(all, [&](const Facet& one) { return one.name == name && one.kind != field; }))
        all.push_back({name, heading, key.kind});
    };
    if (key.kind == thread || key.kind == process) add("pid", "Pid");
    switch (key.kind) {
      case thread: add("tid", "Tid"); [[fallthrough]];
      case comm: add("comm", "Thread"); break;
      case process: add("comm", "Process"); break;
      case recording: add("recording", "Recording"); break;
      case host: add("host", "Host"); break;
      case state: add("state", "State"); break;
      case wait: add("wait", "Wait"); break;
      case cpu: add("cpu", "CPU"); break;
      case time: add("time", "Time"); break;
      case field: add(key.field, key.field); break;
      case branch:
        add("from", "From");
        add("to", "To");
        break;
      case data:
        add("level", "Level");
        add("data", "Data");
        break;
      default: break;
    }
  }
  return all;
}

}  // namespace perfsym::core
