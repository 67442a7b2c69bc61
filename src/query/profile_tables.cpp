#include "query/profile_tables.h"

#include <boost/sort/pdqsort/pdqsort.hpp>

#include "base/interruption.h"
#include "base/parallel.h"
#include "store/content_ids.h"

namespace perfsym::core {
namespace {

std::uint64_t id_of(const Profile& profile, PlaceId id, const Profile::Frame& frame) {
  const Profile::Place& place = profile.places[id];
  const Profile::Binary& binary = profile.binary_of(id);
  const std::uint64_t origin = binary.is_in_kernel && !profile.host_of(id).name.empty() ? profile.host_of(id).start : 0;
  return frame_id(binary.build_id.empty() ? binary.path : binary.build_id,
                  place.has_address ? place.address - origin : place.offset, frame.depth,
                  profile.definition_of(frame).name, profile.files[frame.file], frame.line);
}

/// The ids of a profile's frames and stacks.
class StackIds {
 public:
  explicit StackIds(const Profile& profile) : profile_(profile), of_frame_(profile.frames.size()) {
    for (const PlaceId place : profile.places.ids()) {
      for (const Profile::Frame& frame : profile.frames_of(place))
        of_frame_[index_of_frame(frame)] = id_of(profile, place, frame);
    }
    of_node_.reserve(profile.nodes.size());
    for (const Profile::Node& node : profile.nodes)
      of_node_.add(node.is_root() ? 0 : below(of_node_[node.parent], node.place()));
  }

  [[nodiscard]] std::uint64_t of(const Profile::Sample& sample) const {
    return sample.place == kNoPlace ? of_node_[sample.caller] : below(of_node_[sample.caller], sample.place);
  }

  void fill_frames(Table& table) const {
    struct Row {
      std::uint64_t id;
      const Profile::Binary* binary;
      const Profile::Place* place;
      const Profile::Frame* frame;
    };
    std::vector<Row> rows;
    for (const PlaceId place : profile_.places.ids()) {
      for (const Profile::Frame& frame : profile_.frames_of(place))
        rows.push_back({of_frame_[index_of_frame(frame)], &profile_.binary_of(place), &profile_.places[place], &frame});
    }
    std::ranges::sort(rows, {}, [](const Row& row) { return std::pair(row.id, row.binary->path); });
    rows.erase(std::ranges::unique(rows, {}, &Row::id).begin(), rows.end());
    const auto column = table.fill_from(rows);
    column("id", &Row::id);
    column("function", [&](const Row& row) {
      return profile_.definition_of(*row.frame).is_one_function() ? profile_.function_of(*row.frame).title : "";
    });
    column("binary", [](const Row& row) { return row.binary->path; });
    column("build_id", [](const Row& row) { return row.binary->build_id; });
    column("address", [](const Row& row) { return only_if(row.place->has_address, row.place->address); });
    column("file", [&](const Row& row) { return profile_.files[row.frame->file]; });
    column("line", [](const Row& row) { return nonzero(row.frame->line); });
    column("inlined", [&](const Row& row) { return profile_.definition_of(*row.frame).is_inlined; });
    column("in_kernel", [](const Row& row) { return row.binary->is_in_kernel; });
    column("tail_call", [](const Row& row) { return row.place->is_tail_call; });
    column("reason", [&](const Row& row) { return name_of(profile_.definition_of(*row.frame).reason); });
    column("sym", [&](const Row& row) { return profile_.definition_of(*row.frame).name; });
    column("function_id", [&](const Row& row) {
      return ContentId()
          .add(profile_.function_of(*row.frame).title)
          .add(profile_.function_of(*row.frame).binary)
          .value();
    });
  }

  void fill_stacks(Table& table) const {
    struct Row {
      std::uint64_t id, parent, frame;
    };
    std::vector<Row> rows;
    HashMap<std::uint64_t, bool> seen;
    for (const NodeId index : profile_.nodes.ids()) {
      const Profile::Node& node = profile_.nodes[index];
      if (node.is_root() || !seen.try_emplace(of_node_[index]).second) continue;
      const Profile::Place& place = profile_.places[node.place()];
      std::uint64_t id = of_node_[node.parent];
      for (std::uint32_t at = place.first_frame + place.frame_count; at-- > place.first_frame;)
        id = rows.emplace_back(Row{stack_id(id, of_frame_[at]), id, of_frame_[at]}).id;
    }
    boost::sort::pdqsort_branchless(rows.begin(), rows.end(),
                                    [](const Row& one, const Row& other) { return one.id < other.id; });
    rows.erase(std::ranges::unique(rows, {}, &Row::id).begin(), rows.end());
    const auto column = table.fill_from(rows);
    column("id", &Row::id);
    column("parent_id", [](const Row& row) { return nonzero(row.parent); });
    column("frame_id", &Row::frame);
  }

 private:
  [[nodiscard]] std::size_t index_of_frame(const Profile::Frame& frame) const {
    return static_cast<std::size_t>(&frame - profile_.frames.data());
  }
  [[nodiscard]] std::uint64_t below(std::uint64_t id, PlaceId callee) const {
    const Profile::Place& place = profile_.places[callee];
    for (std::uint32_t at = place.first_frame + place.frame_count; at-- > place.first_frame;)
      id = stack_id(id, of_frame_[at]);
    return id;
  }

  const Profile& profile_;
  std::vector<std::uint64_t> of_frame_;
  Rows<NodeId, std::uint64_t> of_node_;
};

/// What the samples of a root have in common.
struct RootCells {
  const Profile::Root* root;
  std::uint64_t recording;
  std::uint64_t event;
  std::uint64_t thread;
};

/// Returns their ids.
std::vector<std::uint64_t> fill_recordings(const Profile& profile, Table& table, Table& warnings) {
  using One = const Profile::Recording&;
  std::vector<std::uint64_t> ids;
  std::vector<std::pair<std::uint64_t, std::string_view>> lines;
  for (One one : profile.recordings) {
    ContentId id = ContentId().add(one.host).add(one.kernel).add(one.command).add(one.first_time).add(one.last_time);
    while (std::ranges::count(ids, id.value()) > 0) id.add("again");
    ids.push_back(id.value());
    for (const std::string& line : one.damage) lines.emplace_back(id.value(), line);
  }
  table.fill_from(ids)("id", std::identity());
  const auto column = table.fill_from(profile.recordings);
  for (const auto& [name, text] : {std::pair("name", &Profile::Recording::name),
                                   {"host", &Profile::Recording::host},
                                   {"kernel", &Profile::Recording::kernel},
                                   {"architecture", &Profile::Recording::architecture},
                                   {"command", &Profile::Recording::command}})
    column(name, text);
  column("first_time", &Profile::Recording::first_time);
  column("last_time", &Profile::Recording::last_time);
  column("wall_time", [](One one) {
    return only_if(one.wall_clock && one.first_time != 0, one.wall_clock.value_or(0) + one.first_time);
  });
  warnings.fill_from(lines)("recording_id", [](const auto& line) { return line.first; });
  warnings.fill_from(lines)("text", [](const auto& line) { return line.second; });
  return ids;
}

void fill_threads_and_events(const Profile& profile, std::vector<RootCells> cells, Table& threads, Table& events) {
  const auto keep_distinct = [&](std::uint64_t RootCells::* id) {
    std::ranges::sort(cells, {}, id);
    std::vector<RootCells> distinct;
    std::ranges::unique_copy(cells, std::back_inserter(distinct), {}, id);
    return distinct;
  };
  const std::vector<RootCells> by_thread = keep_distinct(&RootCells::thread);
  const auto of_thread = threads.fill_from(by_thread);
  of_thread("id", &RootCells::thread);
  of_thread("recording_id", &RootCells::recording);
  of_thread("pid", [](const RootCells& one) { return one.root->pid; });
  of_thread("tid", [](const RootCells& one) { return one.root->tid; });
  of_thread("comm", [](const RootCells& one) { return one.root->comm; });
  const std::vector<RootCells> by_event = keep_distinct(&RootCells::event);
  const auto of_event = events.fill_from(by_event);
  of_event("id", &RootCells::event);
  of_event("name", [&](const RootCells& one) { return profile.events[one.root->event].name; });
  of_event("unit", [&](const RootCells& one) {
    return profile.events[one.root->event].counts_time ? "nanoseconds" : "events";
  });
}

void fill_samples(const Profile& profile, const Rows<RootId, RootCells>& cells, const StackIds& ids, Table& table) {
  struct Row {
    const Profile::Sample* sample;
    const RootCells* of;
  };
  const Rows<NodeId, RootId> roots = profile.root_of_each_node();
  std::vector<Row> rows;
  for (const std::vector<Profile::Sample>& piece : profile.timeline) {
    check_interruption();
    for (const Profile::Sample& sample : piece) rows.push_back({&sample, &cells[roots[sample.caller]]});
  }
  const auto column = table.fill_from(rows);
  column("time", [](const Row& row) { return row.sample->time; });
  column("tid", [](const Row& row) { return row.of->root->tid; });
  column("cpu", [](const Row& row) { return only_if(row.sample->cpu >= 0, row.sample->cpu); });
  column("period", [](const Row& row) { return row.sample->period; });
  column("stack_id", [&](const Row& row) { return nonzero(ids.of(*row.sample)); });
  column("thread_id", [](const Row& row) { return row.of->thread; });
  column("event_id", [](const Row& row) { return row.of->event; });
  column("recording_id", [](const Row& row) { return row.of->recording; });
  column("stack_end", [](const Row& row) { return name_of(row.of->root->end); });
  column("state", [](const Row& row) { return name_of(row.of->root->state); });
}

}  // namespace

std::deque<Table> profile_tables(const Profile& profile, unsigned jobs) {
  std::deque<Table> tables;
  for (const char* name : {"samples", "stacks", "frames", "threads", "events", "recordings", "warnings"})
    tables.emplace_back(name);
  const std::vector<std::uint64_t> recordings = fill_recordings(profile, tables[5], tables[6]);
  Rows<RootId, RootCells> cells;
  for (const Profile::Root& root : profile.roots) {
    const std::uint64_t recording = recordings[root.recording];
    cells.add({&root, recording, ContentId().add(profile.events[root.event].name).value(),
               ContentId().add(recording).add(root.pid).add(root.tid).add(root.comm).value()});
  }
  fill_threads_and_events(profile, cells, tables[3], tables[4]);
  const StackIds ids(profile);
  run_side_by_side(jobs, {[&] { fill_samples(profile, cells, ids, tables[0]); }, [&] { ids.fill_stacks(tables[1]); },
                          [&] { ids.fill_frames(tables[2]); }});
  return tables;
}

}  // namespace perfsym::core
