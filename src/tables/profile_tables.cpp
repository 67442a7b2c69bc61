#include "tables/profile_tables.h"

#include <boost/sort/pdqsort/pdqsort.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>

#include "base/interruption.h"
#include "base/parallel.h"
#include "base/text.h"
#include "tables/content_ids.h"

namespace perfsym::core {
namespace {

/// The ids of a profile's frames and stacks.
class StackIds {
 public:
  explicit StackIds(const Profile& profile) : profile_(profile), of_node_(profile.nodes.size()) {
    for (const Profile::Place& place : profile.places) {
      for (const SourceFrame& frame : place.frames())
        frames_.push_back(frame_id(*place.location, *place.resolution, frame));
      first_frame_.push_back(frames_.size());
    }
    for (std::size_t index = 0; index < of_node_.size(); ++index) {
      const Profile::Node& node = profile.nodes[index];
      if (!node.is_root()) of_node_[index] = below(of_node_[node.parent], node.item);
    }
  }

  [[nodiscard]] std::uint64_t of(const Profile::TimedSample& timed) const {
    return timed.place == Profile::TimedSample::kNoPlace ? of_node_[timed.caller]
                                                         : below(of_node_[timed.caller], timed.place);
  }

  [[nodiscard]] DataTable frame_table() const {
    std::vector<std::tuple<std::uint64_t, std::string_view, const Profile::Place*, const SourceFrame*>> all;
    for (const Profile::Place& place : profile_.places) {
      const Image* image = place.location == nullptr ? nullptr : place.location->image;
      for (const SourceFrame& frame : place.frames())
        all.emplace_back(frames_[all.size()], image == nullptr ? "" : image->name(), &place, &frame);
    }
    std::ranges::sort(all);
    DataTable table(
        "frames",
        "id function$ binary$ build_id$ address file$ line inlined in_kernel tail_call reason$ sym$ function_id");
    std::uint64_t last = 0;
    for (const auto& [id, binary, place, frame] : all) {
      if (std::exchange(last, id) == id) continue;
      const Resolution& resolution = *place->resolution;
      table.add_row({number_cell(id), printable(frame->title), printable(binary),
                     binary.empty() ? "" : place->location->image->build_id().hex(),
                     resolution.address ? number_cell(resolution.address->value) : DataTable::Cell(),
                     printable(frame->position.file), number_or_null(frame->position.line),
                     number_cell(frame->is_inlined ? 1 : 0), number_cell(place->location->is_in_kernel() ? 1 : 0),
                     number_cell(place->is_tail_call ? 1 : 0),
                     frame->name.empty() ? name_of(resolution.reason_for(*frame)) : "", printable(frame->name),
                     number_cell(ContentId().add(frame->title).add(profile_.binary_of(*place)).value())});
    }
    return table;
  }

  [[nodiscard]] DataTable stack_table() const {
    std::vector<std::array<std::uint64_t, 3>> all;
    HashMap<std::uint64_t, bool> seen;
    for (std::size_t index = 0; index < of_node_.size(); ++index) {
      const Profile::Node& node = profile_.nodes[index];
      if (node.is_root() || !seen.try_emplace(of_node_[index]).second) continue;
      std::uint64_t id = of_node_[node.parent];
      for (std::size_t at = first_frame_[node.item + 1]; at-- > first_frame_[node.item];) {
        all.push_back({stack_id(id, frames_[at]), id, frames_[at]});
        id = all.back()[0];
      }
    }
    boost::sort::pdqsort_branchless(all.begin(), all.end(),
                                    [](const auto& one, const auto& other) { return one[0] < other[0]; });
    DataTable table("stacks", "id parent_id frame_id");
    table.reserve(all.size());
    std::uint64_t last = 0;
    for (const auto& [id, parent, frame] : all) {
      if (std::exchange(last, id) != id) table.add_row({number_cell(id), number_or_null(parent), number_cell(frame)});
    }
    return table;
  }

 private:
  [[nodiscard]] std::uint64_t below(std::uint64_t id, std::uint32_t place) const {
    for (std::size_t at = first_frame_[place + 1]; at-- > first_frame_[place];) id = stack_id(id, frames_[at]);
    return id;
  }

  const Profile& profile_;
  std::vector<std::uint64_t> frames_;
  std::vector<std::size_t> first_frame_{0};
  std::vector<std::uint64_t> of_node_;
};

/// What the samples of a root have in common.
struct RootCells {
  std::uint64_t recording = 0;
  std::uint64_t event = 0;
  std::uint64_t thread = 0;
};

/// Adds `threads`, `events`, `recordings` and `warnings`.
std::vector<RootCells> add_subject_tables(const Profile& profile, std::span<const std::uint32_t> roots,
                                          std::vector<DataTable>& tables) {
  const std::vector<Profile::Span> spans = profile.spans(roots);
  DataTable recordings("recordings", "id name$ host$ kernel$ architecture$ command$ first_time last_time wall_time");
  std::vector<std::uint64_t> ids;
  DataTable warnings("warnings", "recording_id text$");
  for (const auto& [name, metadata, damage, first_time, last_time] : profile.recordings) {
    const auto [first, last, end] = spans[ids.size()];
    const std::string command = fmt::format("{}", fmt::join(metadata->command_line, " "));
    ContentId id = ContentId().add(metadata->hostname).add(metadata->os_release).add(command).add(first).add(last);
    while (std::ranges::count(ids, id.value()) > 0) id.add("again");
    const auto& clock = metadata->clock;
    recordings.add_row({number_cell(ids.emplace_back(id.value())), printable(name), printable(metadata->hostname),
                        printable(metadata->os_release), printable(metadata->architecture), printable(command),
                        number_cell(first), number_cell(last),
                        number_or_null(clock && first != 0 ? clock->wall_time_at(first) : 0)});
    for (const std::string& line : damage) warnings.add_row({number_cell(ids.back()), printable(line)});
  }
  std::vector<RootCells> cells;
  std::map<std::uint64_t, const Profile::Root*> by_thread;
  std::map<std::uint64_t, const Event*> by_event;
  for (const Profile::Root& root : profile.roots) {
    const std::uint64_t recording = ids[root.recording];
    cells.push_back({recording, ContentId().add(root.event->name).value(),
                     ContentId().add(recording).add(root.pid).add(root.tid).add(root.comm).value()});
    by_thread[cells.back().thread] = &root;
    by_event[cells.back().event] = root.event;
  }
  DataTable& threads = tables.emplace_back("threads", "id recording_id pid tid comm$");
  for (const auto& [id, root] : by_thread)
    threads.add_row({number_cell(id), number_cell(ids[root->recording]), root->pid, root->tid, printable(root->comm)});
  DataTable& events = tables.emplace_back("events", "id name$ unit$");
  for (const auto& [id, event] : by_event)
    events.add_row({number_cell(id), printable(event->name), event->counts_time() ? "nanoseconds" : "events"});
  tables.push_back(std::move(recordings));
  tables.push_back(std::move(warnings));
  return cells;
}

}  // namespace

std::vector<DataTable> profile_tables(const Profile& profile, unsigned jobs) {
  const StackIds ids(profile);
  const std::vector<std::uint32_t> roots = profile.root_of_each_node();
  std::vector<DataTable> tables(
      3, {"samples", "time tid cpu period stack_id thread_id event_id recording_id stack_end$ state$"});
  const std::vector<RootCells> cells = add_subject_tables(profile, roots, tables);
  const auto add_code = [&] {
    tables[1] = ids.stack_table();
    tables[2] = ids.frame_table();
  };
  const auto add_samples = [&] {
    tables[0].reserve(profile.cost_where([](const Profile::Root&) { return true; }).samples);
    for (const std::vector<Profile::TimedSample>& piece : profile.timeline) {
      check_interruption();
      for (const Profile::TimedSample& timed : piece) {
        const Profile::Root& root = profile.roots[roots[timed.caller]];
        const auto [recording, event, thread] = cells[roots[timed.caller]];
        tables[0].add_row({number_cell(timed.time), root.tid, timed.cpu < 0 ? DataTable::Cell() : timed.cpu,
                           number_cell(timed.period), number_or_null(ids.of(timed)), number_cell(thread),
                           number_cell(event), number_cell(recording), name_of(root.end), name_of(root.state)});
      }
    }
  };
  run_side_by_side(jobs, {add_samples, add_code});
  return tables;
}

}  // namespace perfsym::core
