#include "diagnosis/maps.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "address_space/placement.h"
#include "base/error.h"
#include "base/text_buffer.h"
#include "output/wording.h"

namespace perfsym::core {
namespace {

JsonObject owner_json(std::int32_t machine, std::int32_t pid) {
  JsonObject json;
  if (machine != kHostMachine) json.number("guest", machine);
  return json.number("pid", pid);
}

void add_space(TextBuffer& text, const Change& last, bool is_json) {
  std::vector<Mapping> pieces = last.after.mapped().overlapping({0}, {UINT64_MAX});
  std::ranges::copy(last.after.placed_code().overlapping({0}, {UINT64_MAX}), std::back_inserter(pieces));
  std::ranges::stable_sort(pieces, {}, &Mapping::start);
  const std::vector<std::optional<Placement>> placements = placements_of(pieces);
  if (!is_json) text.print("# {}\n", owner_text(last.machine, last.pid, last.comm));
  for (const Mapping& piece : pieces) {
    const std::optional<Placement>& placement = placements[static_cast<std::size_t>(&piece - pieces.data())];
    if (is_json) {
      JsonObject json = mapping_json(piece, owner_json(last.machine, last.pid));
      if (placement) json.number("segment", placement->segment).address("bias", placement->bias);
      text.add(json.line());
    } else {
      text.print("{:08x}-{:08x} {} {:08x} {}{}\n", piece.start.value, piece.end.value, permissions_of(piece),
                 piece.file_offset(), printable(piece.path),
                 placement ? fmt::format("  (segment {}, bias {:#x})", placement->segment, placement->bias) : "");
    }
  }
}

std::vector<Mapping> pieces_left(const Mapping& old, const Mapping& fresh) {
  std::vector<Mapping> pieces;
  if (old.start < fresh.start) pieces.push_back(old.part(old.start, fresh.start));
  if (old.end > fresh.end) pieces.push_back(old.part(fresh.end, old.end));
  return pieces;
}

std::string change_json(const Change& change) {
  JsonObject json = owner_json(change.machine, change.pid)
                        .text("event", name_of(change.kind))
                        .number("number", change.number)
                        .number("time", change.time);
  if (change.kind == Change::Kind::fork) return json.number("parent_pid", change.parent_pid).line();
  if (change.kind == Change::Kind::exec) return json.text("comm", change.comm).line();
  std::vector<JsonObject> replaced;
  std::vector<JsonObject> left;
  for (const Mapping& old : mappings_hit_by(change)) {
    replaced.push_back(mapping_json(old.part(change.mapping.start, change.mapping.end)).number("number", old.origin));
    for (const Mapping& piece : pieces_left(old, change.mapping))
      left.push_back(mapping_json(piece).number("number", old.origin));
  }
  return mapping_json(change.mapping, json).list("replaced", replaced).list("left", left).line();
}

std::string change_text(const Change& change) {
  std::string text = fmt::format("#{} {}{}: {}", change.number, change.time == 0 ? "" : seconds(change.time) + " ",
                                 owner_text(change.machine, change.pid, change.comm), name_of(change.kind));
  if (change.kind == Change::Kind::fork)
    return text + fmt::format(", with a copy of the mappings of process {}\n", change.parent_pid);
  if (change.kind == Change::Kind::exec) return text + ", which drops all mappings\n";
  text += " " + mapping_text(change.mapping) + "\n";
  for (const Mapping& old : mappings_hit_by(change)) {
    const std::vector<Mapping> left = pieces_left(old, change.mapping);
    text += fmt::format("    {} #{} {}\n", left.empty() ? "replaces" : "cuts", old.origin, mapping_text(old));
    for (const Mapping& piece : left)
      text +=
          fmt::format("      leaving {:#x}-{:#x} @{:#x}\n", piece.start.value, piece.end.value, piece.file_offset());
  }
  return text;
}

}  // namespace

std::string_view name_of(Change::Kind kind) {
  constexpr std::array kNames{"mmap", "fork", "exec", "code-placed", "code-removed"};
  return kNames.at(static_cast<std::size_t>(kind));
}

JsonObject mapping_json(const Mapping& mapping, JsonObject start) {
  return start.address("start", mapping.start.value)
      .address("end", mapping.end.value)
      .address("pgoff", mapping.file_offset())
      .text("prot", permissions_of(mapping))
      .text("path", mapping.path);
}

std::vector<Mapping> mappings_hit_by(const Change& change) {
  return (change.kind == Change::Kind::mmap ? change.before.mapped() : change.before.placed_code())
      .overlapping(change.mapping.start, change.mapping.end);
}

void replay_for(MapSource& source, const MapQuery& query, const MapSource::Observer& observer) {
  std::set<std::int32_t> pids;
  bool has_match = false;
  source.replay([&](const Change& change) {
    if (change.time > query.time.value_or(UINT64_MAX)) return;
    if (pids.size() < 12) pids.insert(change.pid);
    if (!query.wants(change.pid)) return;
    has_match = true;
    observer(change);
  });
  if (has_match) return;
  if (pids.empty())
    throw Error(fmt::format("{}: nothing is mapped{}", source.name(), query.time ? " by " + seconds(*query.time) : ""));
  throw Error(fmt::format("{}: no process {} has mappings{}; some that have: {}", source.name(),
                          fmt::join(query.pids, ", "), query.time ? " by then" : "", fmt::join(pids, ", ")));
}

void write_maps(MapSource& source, const MapQuery& query, OutputFile& output) {
  std::map<std::pair<std::int32_t, std::int32_t>, Change> last_changes;
  replay_for(source, query,
             [&](const Change& change) { (last_changes[{change.machine, change.pid}] = change).before = {}; });
  TextBuffer text;
  for (const auto& [owner, last] : last_changes) {
    add_space(text, last, query.is_json);
    write_if_large(text, output);
  }
  output.write(text.view());
}

void write_map_history(MapSource& source, const MapQuery& query, OutputFile& output) {
  TextBuffer text;
  replay_for(source, query, [&](const Change& change) {
    text.add(query.is_json ? change_json(change) : change_text(change));
    write_if_large(text, output);
  });
  output.write(text.view());
}

}  // namespace perfsym::core
