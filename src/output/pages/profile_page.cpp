#include "output/pages/profile_page.h"

#include <libdeflate.h>

#include <map>

#include "base/limits.h"
#include "base/parallel.h"
#include "output/pages/page.h"
#include "output/pages/page_code.h"
#include "output/pages/palette.h"
#include "query/edited_profile.h"
#include "query/thinning.h"

namespace perfsym::core {
namespace {

/// Without instructions, the places that have the same functions and lines are one.
void merge_places_by_line(Profile& profile) {
  const FrameGroups groups(profile, {});
  using Key = std::vector<std::tuple<GroupId, FileId, std::uint32_t, CallTree::Kind, Reason>>;
  HashMap<Key, PlaceId> firsts;
  Rows<PlaceId, Key> keys(profile.places.size());
  const auto order = [&](PlaceId place) {
    return std::pair(profile.binary_of(place).rank, profile.places[place].offset);
  };
  for (const PlaceId place : profile.places.ids()) {
    for (const Profile::Frame& frame : profile.frames_of(place))
      keys[place].emplace_back(groups.of(place)[keys[place].size()], frame.file, frame.line,
                               CallTree::kind_of(profile, place, frame), profile.definition_of(frame).reason);
    PlaceId& first = firsts.try_emplace(keys[place], place).first->second;
    if (order(place) < order(first)) first = place;
  }
  for (const PlaceId place : profile.places.ids()) profile.places[place] = profile.places[firsts.at(keys[place])];
}

void keep_event(Profile& profile, EventId event) {
  if (profile.sampled_events() == std::vector{event}) return;
  const Rows<NodeId, RootId> roots = profile.root_of_each_node();
  Rows<NodeId, NodeId> new_ids(roots.size());
  Rows<NodeId, Profile::Node> kept;
  for (const NodeId id : profile.nodes.ids()) {
    Profile::Node node = profile.nodes[id];
    if (!node.is_root() && profile.roots[roots[id]].event != event) continue;
    if (!node.is_root()) node.parent = new_ids[node.parent];
    new_ids[id] = kept.add(node);
  }
  profile.nodes = std::move(kept);
  profile.timeline.clear();
  profile.drop_unused_places();
}

std::vector<PageRule> rules_of(const Profile& profile, const ProfilePage& page) {
  std::vector<PageRule> rules{{"hide-runtime", {.hides_runtime = true}}};
  if (std::ranges::any_of(page.events, [&](EventId event) { return profile.events[event].is_timed; }))
    rules.push_back({"hide-scheduler", {.hides_scheduler = true, .charges_askers = true}});

  return rules;
}

template <class Items, class Describe>
std::vector<JsonObject> objects_for(const Items& items, Describe describe) {
  std::vector<JsonObject> objects;
  for (const auto& item : items) describe(objects.emplace_back(), item);
  return objects;
}

void add_subjects(JsonObject& data, const Profile& profile, const ProfilePage& page, PageTables& tables) {
  data.list("events", objects_for(page.events, [&](JsonObject& json, EventId id) {
              const Profile::Event& event = profile.events[id];
              json.text("name", event.name)
                  .flag("countsTime", event.counts_time)
                  .flag("isTimed", event.is_timed)
                  .flag("isOnlyDrawn", event.is_only_states);
            }));
  data.list("roots", objects_for(profile.roots, [&](JsonObject& json, const Profile::Root& root) {
              json.number("event", std::ranges::find(page.events, root.event) - page.events.begin());
              json.number("recording", root.recording).number("pid", root.pid).number("tid", root.tid);
              json.text("comm", printable(root.comm))
                  .text("state", root.state == ThreadState::none ? "" : name_of(root.state));
              const auto* wait =
                  root.tag.values.empty() ? nullptr : std::get_if<std::string_view>(root.tag.values.data());
              json.text("wait", wait == nullptr ? "" : *wait);
              json.text("end", name_of(root.end))
                  .number("why", tables.text(describe(root.end)))
                  .flag("isCut", is_cut(root.end));
              json.number("noStack", index_of(FrameGroups::without_frames(root.end)))
                  .number("leftOut", root.left_out.by(page.weight));
              json.flag("isDropped", root.is_dropped);
            }));
}

std::vector<JsonObject> findings_json(const Table& causes) {
  return objects_for(causes.rows(), [](JsonObject& json, const Table::Row& row) {
    for (const char* key : {"cause", "problem", "cost", "cure"}) json.text(key, printable(row.text(key)));
    json.text("binary", printable(row.text("dso")));
  });
}

std::vector<JsonObject> option_list(const Exploration::Options& options, bool conceals = false) {
  return objects_for(options, [&](JsonObject& json, const auto& option) {
    const auto& [name, value] = option;
    const bool names_what_is_gone = name == "--ignore" || name == "--hide" || name == "--hide-binary";
    json.text("option", name).text("value", conceals && names_what_is_gone ? "…" : value);
  });
}

/// Puts `code` where it belongs. Its checksum keeps the page from taking another page's file.
void place_code(const Exploration& exploration, const JsonObject& code, JsonObject& json, WrittenPage& written) {
  if (exploration.code == Exploration::Code::inside) json.raw("code", code.str());
  if (exploration.code != Exploration::Code::beside) return;
  const std::uint32_t checksum = libdeflate_crc32(0, code.members().data(), code.members().size());
  written.code_file = fmt::format("takeCode({}, {});\n", checksum, code.str());
  json.raw("codeFile", JsonObject().text("name", exploration.code_file).number("checksum", checksum).str());
}

std::string_view page_script(bool explores) {
  constexpr std::string_view kFlameGraph =
#include "embedded/flame_graph.js.inc"
      ;
  constexpr std::string_view kExplorer =
#include "embedded/explorer.js.inc"
      ;
  return explores ? kExplorer : kFlameGraph;
}

}  // namespace

WrittenPage profile_page(Profile& profile, const ProfilePage& page, unsigned jobs) {
  forget_dropped_threads(profile);
  if (!page.exploration) {
    keep_event(profile, page.events.front());
    merge_places_by_line(profile);
  }
  profile.canonicalize(jobs);
  const std::vector<PageRule> rules = rules_of(profile, page);
  PageTables tables(profile);
  std::optional<FrameGroups> groups;
  const auto add_places = [&] { tables.add_places(groups.emplace(profile, SortKeys(), !page.sides.empty()), rules); };
  const auto add_nodes = [&] { tables.add_nodes(page.weight, !page.exploration); };

  WrittenPage written;
  JsonObject data;
  std::vector<std::string> warnings = page.warnings;

  if (const std::optional<Exploration>& more = page.exploration) {
    const bool has_code = more->code != Exploration::Code::nowhere && profile.reader;
    PageTables code_tables(profile);
    std::vector<JsonObject> findings;
    std::vector<JsonObject> listings;
    std::vector<JsonObject> sources;
    run_side_by_side(jobs, {[&] {
                              if (has_code) listings = instruction_listings(profile, code_tables, warnings);
                            },
                            [&] {
                              const std::vector<std::uint32_t> counts = thin_timeline(profile, limits::kSamplesInPage);
                              written.is_thinned = !counts.empty();
                              tables.add_timeline(counts);
                            },
                            [&] {
                              add_places();
                              if (has_code) sources = source_excerpts(profile, tables);
                            },
                            [&] { findings = findings_json(more->make_findings()); }, add_nodes});
    written.source_files = sources.size();
    JsonObject private_part;
    private_part.list("sources", sources).list("listings", listings).list("removals", option_list(more->removals));
    code_tables.write_to(private_part, jobs);
    JsonObject json;
    json.list("findings", findings).list("options", option_list(more->options));
    json.list("removals", option_list(more->removals, true)).flag("foldsRecursion", more->folds_recursion);
    place_code(*more, private_part, json, written);
    data.raw("exploration", json.str());
  } else {
    run_side_by_side(jobs, {add_places, add_nodes});
  }
  data.list("recordings", objects_for(profile.recordings, [](JsonObject& json, const Profile::Recording& one) {
              json.text("name", one.name)
                  .text("start", std::to_string(one.first_time))
                  .number("span", one.end_time - one.first_time);
            }));
  data.list("rules",
            objects_for(rules, [&](JsonObject& json, const PageRule& rule) { json.text("option", rule.option); }));
  data.list("warnings", objects_for(warnings, [](JsonObject& json, const std::string& line) {
              json.text("text", printable(line));
            }));
  data.raw("sides", fmt::format("[{}]", fmt::join(page.sides, ","))).flag("normalizes", page.normalizes);
  data.flag("bySamples", page.weight == Weight::samples)
      .raw("colors", colors_json())
      .flag("isDamaged", !profile.damage().empty());
  add_subjects(data, profile, page, tables);
  tables.write_to(data, jobs);
  constexpr std::string_view kBody =
#include "embedded/page.html.inc"
      ;
  constexpr std::string_view kStyle =
#include "embedded/explorer.css.inc"
      ;
  written.html = html_page(page.title, kStyle, kBody, data.str(), page_script(page.exploration.has_value()),
                           !written.code_file.empty());
  return written;
}

}  // namespace perfsym::core
