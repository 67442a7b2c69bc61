#include <fmt/format.h>

#include <map>

#include "base/error.h"
#include "query/profile_tables.h"

namespace perfsym::core {
namespace {

/// What the rows of one table have become, by their ids.
template <class Value>
struct ById : HashMap<std::uint64_t, Value> {
  [[nodiscard]] const Value& of(const Table::Row& row, std::string_view column) const {
    const auto found = this->find(row.number(column));
    if (found == this->end())
      throw CorruptInput(fmt::format("a {} of its table {} leads nowhere", column, row.table->name));
    return found->second;
  }
};

std::vector<Table::Row> rows_in(const std::deque<Table>& tables, std::string_view name) {
  const auto found = std::ranges::find(tables, name, &Table::name);
  if (found == tables.end() && name != "warnings") throw CorruptInput(fmt::format("it has no table {}", name));
  return found == tables.end() ? std::vector<Table::Row>() : found->rows();
}

/// Each frame becomes a place of its own.
ById<PlaceId> add_frames(Profile& profile, const std::deque<Table>& tables) {
  ById<PlaceId> places;
  std::map<std::pair<std::string_view, std::string_view>, BinaryId> binaries;
  std::map<std::string_view, FileId> files{{"", {}}};
  for (const Table::Row& row : rows_in(tables, "frames")) {
    const std::string_view path = row.text("binary");
    const auto [binary, is_new] = binaries.try_emplace({path, row.text("build_id")}, profile.binaries.next_id());
    if (is_new)
      profile.add_binary({.path = path,
                          .build_id = row.text("build_id"),
                          .rank = index_of(binary->second),
                          .is_in_kernel = row.number("in_kernel") != 0,
                          .is_generated = base_name(path).starts_with("jit") ||
                                          (base_name(path).starts_with("perf-") && path.ends_with(".map"))});
    const auto [file, is_new_file] = files.try_emplace(row.text("file"), profile.files.next_id());
    if (is_new_file) profile.files.add(profile.texts->intern(file->first));
    const std::string_view title = profile.texts->intern(row.text("function"));
    const DefinitionId definition =
        profile.definitions.add({.function = profile.function_for(title, binary->second),
                                 .binary = binary->second,
                                 .name = row.has("reason") ? ""
                                         : row.has("sym")  ? profile.texts->intern(row.text("sym"))
                                                           : title,
                                 .stored_name = title,
                                 .reason = value_named<Reason>(row.text("reason")).value_or(Reason::none),
                                 .is_inlined = row.number("inlined") != 0});
    places[row.number("id")] = profile.places.add({row.number("address"), row.number("address"), definition,
                                                   static_cast<std::uint32_t>(profile.frames.size()), 1,
                                                   row.has("address"), row.number("tail_call") != 0});
    profile.frames.push_back({0, definition, file->second, static_cast<std::uint32_t>(row.number("line"))});
  }
  return places;
}

ById<std::uint32_t> add_recordings(Profile& profile, const std::deque<Table>& tables, const std::string& name,
                                   bool is_one) {
  ById<std::uint32_t> numbers;
  const auto first = static_cast<std::uint32_t>(profile.recordings.size());
  for (const Table::Row& row : rows_in(tables, "recordings")) {
    numbers[row.number("id")] = is_one ? first : static_cast<std::uint32_t>(profile.recordings.size());
    if (is_one && profile.recordings.size() > first) continue;
    profile.recordings.push_back(
        {.name = is_one ? name : std::string(row.text("name")),
         .host = std::string(row.text("host")),
         .kernel = std::string(row.text("kernel")),
         .wall_clock = only_if(row.has("wall_time"), row.number("wall_time") - row.number("first_time")),
         .first_time = row.number("first_time"),
         .last_time = row.number("last_time"),
         .end_time = row.number("last_time")});
  }
  if (numbers.empty()) throw CorruptInput("it has no recording");
  for (const Table::Row& row : rows_in(tables, "warnings"))
    profile.recordings[numbers.of(row, "recording_id")].damage.emplace_back(row.text("text"));
  return numbers;
}

}  // namespace

void add_stored_tables(Profile& profile, const std::deque<Table>& tables, const std::string& name,
                       bool is_one_recording) {
  const ById<std::uint32_t> recordings = add_recordings(profile, tables, name, is_one_recording);
  const ById<PlaceId> places = add_frames(profile, tables);
  ById<EventId> events;
  for (const Table::Row& row : rows_in(tables, "events")) {
    const std::string own(row.text("name"));
    const auto known = std::ranges::find(profile.events, own, &Profile::Event::name);
    events[row.number("id")] = static_cast<EventId>(known - profile.events.begin());
    if (known == profile.events.end()) profile.events.add({own, own, row.text("unit") == "nanoseconds"});
  }
  ById<Table::Row> threads;
  ById<Table::Row> stacks;
  for (const Table::Row& row : rows_in(tables, "threads")) threads[row.number("id")] = row;
  for (const Table::Row& row : rows_in(tables, "stacks")) stacks[row.number("id")] = row;

  HashMap<std::tuple<std::uint64_t, EventId, std::string_view, std::string_view>, NodeId> tops;
  HashMap<std::pair<NodeId, std::uint64_t>, NodeId> nodes;  // by their root and their stack
  std::vector<Table::Row> path;
  std::vector<Profile::Sample>& samples = profile.timeline.emplace_back();
  for (const Table::Row& row : rows_in(tables, "samples")) {
    const EventId event = events.of(row, "event_id");
    const auto [top, is_new] = tops.try_emplace(
        {row.number("thread_id"), event, row.text("stack_end"), row.text("state")}, profile.nodes.next_id());
    if (is_new) {
      const Table::Row& thread = threads.of(row, "thread_id");
      profile.nodes.add({.item = index_of(profile.roots.next_id())});
      profile.roots.add({event, static_cast<std::int32_t>(thread.number("pid")),
                         static_cast<std::int32_t>(thread.number("tid")), profile.texts->intern(thread.text("comm")),
                         value_named<StackEnd>(row.text("stack_end")).value_or(StackEnd::complete),
                         value_named<ThreadState>(row.text("state")).value_or(ThreadState::none),
                         recordings.of(thread, "recording_id")});
      profile.events[event].is_timed |= row.has("state");
    }
    NodeId node = top->second;
    for (std::pair step(row, "stack_id"); step.first.has(step.second); step = {path.back(), "parent_id"}) {
      if (const auto known = nodes.find({top->second, step.first.number(step.second)}); known != nodes.end()) {
        node = known->second;
        break;
      }
      if (path.size() > stacks.size()) throw CorruptInput("a stack is its own caller");
      path.push_back(stacks.of(step.first, step.second));
    }
    for (; !path.empty(); path.pop_back())
      node = nodes[{top->second, path.back().number("id")}] =
          profile.nodes.add({node, index_of(places.of(path.back(), "frame_id"))});
    profile.nodes[node].self += {1, row.number("period")};
    const Profile::Node& leaf = profile.nodes[node];
    samples.push_back({row.number("time"), row.number("period"), leaf.is_root() ? node : leaf.parent,
                       leaf.is_root() ? kNoPlace : leaf.place(),
                       row.has("cpu") ? static_cast<std::int32_t>(row.number("cpu")) : -1});
  }
}

}  // namespace perfsym::core
