#include "output/pages/profile_page.h"

#include <libdeflate.h>

#include <map>

#include "base/limits.h"
#include "base/parallel.h"
#include "output/pages/page.h"
#include "output/pages/page_code.h"
#include "output/pages/palette.h"
#include "query/edited_profile.h"
#include "query/ranking.h"
#include "query/thinning.h"

namespace perfsym::core {
namespace {

/// Without instructions, the places that have the same functions and lines are one.
void merge_places_by_line(Profile& profile) {
  const FrameGroups groups(profile, {});
  using Key = std::vector<std::tuple<std::uint32_t, const char*, std::uint32_t, CallTree::Kind, Reason>>;
  HashMap<Key, Profile::Place> firsts;
  std::vector<Key> keys(profile.places.size());
  for (std::uint32_t index = 0; index < keys.size(); ++index) {
    const Profile::Place& place = profile.places[index];
    if (place.location == nullptr) continue;
    for (const SourceFrame& frame : place.frames()) {
      keys[index].emplace_back(groups.of(index)[keys[index].size()], frame.position.file.data(), frame.position.line,
                               CallTree::kind_of(place, frame), place.resolution->reason);
    }
    Profile::Place& first = firsts.try_emplace(keys[index], place).first->second;
    if (comes_before(*place.location, *first.location)) first = place;
  }
  for (std::size_t index = 0; index < keys.size(); ++index) {
    if (!keys[index].empty()) profile.places[index] = firsts.at(keys[index]);
  }
}

void keep_events(Profile& profile, std::span<const Event* const> events) {
  const auto is_shown = [&](const Event* event) { return std::ranges::find(events, event) != events.end(); };
  if (std::ranges::all_of(profile.events(), is_shown)) return;
  const std::vector<std::uint32_t> roots = profile.root_of_each_node();
  std::vector<std::uint32_t> numbers(roots.size());
  std::vector<Profile::Node> kept;
  for (std::size_t index = 0; index < roots.size(); ++index) {
    Profile::Node node = profile.nodes[index];
    if (!node.is_root() && !is_shown(profile.roots[roots[index]].event)) continue;
    if (!node.is_root()) node.parent = numbers[node.parent];
    numbers[index] = static_cast<std::uint32_t>(kept.size());
    kept.push_back(node);
  }
  profile.nodes = std::move(kept);
}

std::vector<PageRule> rules_of(const ProfilePage& page) {
  std::vector<PageRule> rules{{"hide-runtime", {.hides_runtime = true}}};
  if (std::ranges::find(page.events, Event::Origin::timed, &Event::origin) != page.events.end())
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
  data.list("events", objects_for(page.events, [](JsonObject& json, const Event* event) {
              json.text("name", event->name).flag("countsTime", event->counts_time());
              json.flag("isTimed", event->origin == Event::Origin::timed).flag("isOnlyDrawn", event->is_only_states());
            }));
  const Columns events = columns_for(page.events);
  data.list(
      "roots", objects_for(profile.roots, [&](JsonObject& json, const Profile::Root& root) {
        json.number("event", events.of(root));
        json.number("recording", root.recording).number("pid", root.pid).number("tid", root.tid);
        json.text("comm", printable(root.comm))
            .text("state", root.state == ThreadState::none ? "" : name_of(root.state));
        json.text("end", name_of(root.end))
            .number("why", tables.text(describe(root.end)))
            .flag("isCut", is_cut(root.end));
        json.number("noStack", FrameGroups::without_frames(root.end)).number("leftOut", root.left_out.by(page.weight));
        json.flag("isDropped", root.is_dropped);
      }));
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

std::string page_script(bool explores) {
  constexpr std::string_view kShared =
#include "embedded/shared.inc"
      ;
  constexpr std::string_view kExplorer =
#include "embedded/explorer.inc"
      ;
  return fmt::format("{{{}{}\nstart(data{});\n}}\n", kShared, explores ? kExplorer : "",
                     explores ? ", exploration" : "");
}

}  // namespace

WrittenPage profile_page(Profile& profile, const ProfilePage& page, CodeKnowledge& code, unsigned jobs) {
  forget_dropped_threads(profile);
  if (!page.exploration) {
    keep_events(profile, page.events);
    merge_places_by_line(profile);
  }
  profile.canonicalize(jobs);
  const std::vector<PageRule> rules = rules_of(page);
  PageTables tables(profile);
  std::optional<FrameGroups> groups;
  const auto add_places = [&] { tables.add_places(groups.emplace(profile, SortKeys(), !page.sides.empty()), rules); };
  const auto add_nodes = [&] { tables.add_nodes(page.weight, !page.exploration); };

  WrittenPage written;
  JsonObject data;
  std::vector<std::string> warnings = page.warnings;
  std::vector<Profile::Span> spans(profile.recordings.size());
  if (const std::optional<Exploration>& more = page.exploration) {
    const bool has_code = more->code != Exploration::Code::nowhere;
    PageTables code_tables(profile);
    std::vector<JsonObject> findings;
    std::vector<JsonObject> listings;
    std::vector<JsonObject> sources;
    run_side_by_side(jobs, {[&] {
                              if (has_code)
                                listings = instruction_listings(profile, code.symbolizer, code_tables, warnings);
                            },
                            [&] {
                              const std::vector<std::uint32_t> counts = thin_timeline(profile, limits::kSamplesInPage);
                              written.is_thinned = !counts.empty();
                              spans = tables.add_timeline(counts);
                            },
                            [&] {
                              add_places();
                              if (has_code)
                                sources = source_excerpts(profile, more->source_map, code.symbolizer, tables);
                            },
                            [&] { findings = more->make_findings(); }, add_nodes});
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
  std::size_t index = 0;
  data.list("recordings", objects_for(profile.recordings, [&](JsonObject& json, const Profile::Source& source) {
              const auto [first, last, end] = spans[index++];
              json.text("name", source.name).text("start", std::to_string(first)).number("span", end - first);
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
