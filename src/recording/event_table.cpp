#include "recording/event_table.h"

#include <fmt/format.h>

#include <map>

#include "base/byte_cursor.h"
#include "base/error.h"
#include "base/limits.h"

namespace perfsym::core {

Event& EventTable::add(Event event) {
  if (events_.size() == limits::kEvents) throw CorruptInput(fmt::format("more than {} events", limits::kEvents));
  event.index = static_cast<std::uint32_t>(events_.size());
  Event& added = events_.emplace_back(std::move(event));
  only_ = events_.size() == 1 ? &added : nullptr;
  return added;
}

void EventTable::add_id(Event& event, std::uint64_t id) {
  if (by_id_.try_emplace(id, &event).second) event.ids.push_back(id);
}

void EventTable::join_core_kinds() {
  std::map<std::string, std::vector<Event*>> alike;
  for (Event& event : events_) {
    const std::string name = event.name_on_any_core();
    if (name.empty()) continue;
    std::vector<Event*>& members = alike[name];
    const auto is_repeat = [&](const Event* other) {
      return other->name == event.name && other->config == event.config;
    };
    if (std::ranges::none_of(members, is_repeat)) members.push_back(&event);
  }
  for (const auto& [name, members] : alike) {
    if (members.size() < 2) continue;
    Event& joined = joined_.emplace_back(*members.front());
    joined.name = name;
    for (Event* member : members) member->on_all_cores = &joined;
  }
}

Event* EventTable::with_id(std::uint64_t id) const {
  const auto found = by_id_.find(id);
  return found == by_id_.end() ? nullptr : found->second;
}

std::uint64_t EventTable::id_of_record(std::uint32_t type, Bytes body) const {
  if (events_.empty()) throw CorruptInput("a record comes before any event");
  // Events may differ in layout, but perf sees to it that the id has the same place in all.
  const Event& first = events_.front();
  if (!first.has(PERF_SAMPLE_ID | PERF_SAMPLE_IDENTIFIER)) return 0;
  const auto bytes_of = [&](std::uint64_t fields) -> std::uint64_t {
    return first.has(PERF_SAMPLE_IDENTIFIER) ? 0 : 8 * std::popcount(first.sample_type & fields);
  };
  if (type == PERF_RECORD_SAMPLE) {
    const std::uint64_t before = bytes_of(PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR);
    return ByteCursor(body, first.order, before).u64();
  }
  if (!first.has(abi::AttrFlag::sample_id_all)) return 0;
  const std::uint64_t from_end = 8 + bytes_of(PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU);
  return from_end > body.size() ? 0 : load<std::uint64_t>(&body[body.size() - from_end], first.order);
}

const Event& EventTable::search(std::uint32_t type, Bytes body) const {
  const std::uint64_t id = id_of_record(type, body);
  if (const Event* event = with_id(id)) return *event;
  // The records that perf makes up have id 0, or whatever was left in its buffer.
  if (id == 0 || type != PERF_RECORD_SAMPLE) return events_.front();
  throw CorruptInput(fmt::format("a sample has the id {}, which no event has", id));
}

std::int32_t EventTable::search_guest(std::uint32_t type, Bytes body) const {
  const auto found = guests_.find(id_of_record(type, body));
  return found == guests_.end() ? -1 : found->second;
}

}  // namespace perfsym::core
