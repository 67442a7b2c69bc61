#include "output/viewers/firefox.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "base/build_id.h"
#include "base/numbering.h"
#include "base/parallel.h"
#include "output/json_object.h"
#include "output/viewers/firefox_track.h"

namespace perfsym::core {
namespace {

double milliseconds(std::uint64_t nanoseconds) { return static_cast<double>(nanoseconds) / 1e6; }

std::string breakpad_id(const BuildId& id) {
  std::array<std::uint8_t, 16> bytes{};
  std::ranges::transform(clamped(id.bytes(), 0, bytes.size()), bytes.begin(),
                         [](std::byte byte) { return static_cast<std::uint8_t>(byte); });
  std::reverse(bytes.begin(), bytes.begin() + 4);
  std::swap(bytes[4], bytes[5]);
  std::swap(bytes[6], bytes[7]);
  return fmt::format("{:02X}0", fmt::join(bytes, ""));
}

/// Numbers the files too, in an order that does not depend on timing.
std::vector<JsonObject> list_libraries(FirefoxContext& context) {
  const Profile& profile = context.profile;
  std::map<std::uint32_t, BinaryId> binaries;
  for (const PlaceId place : profile.places.ids())
    binaries[profile.binary_of(place).rank] = profile.host_of(place).binary;
  context.libraries.resize(profile.binaries.size());
  Numbering<std::string> numbers;
  std::vector<JsonObject> libraries;
  for (const auto& [rank, id] : binaries) {
    const Profile::Binary& binary = profile.binaries[id];
    if (binary.path.empty()) continue;
    context.libraries[id] = numbers.of(std::string(binary.build_id).append(binary.path), [&](std::uint32_t) {
      JsonObject& library = libraries.emplace_back();
      library.text("name", base_name(binary.path)).text("debugName", base_name(binary.path));
      library.text("path", binary.path).text("debugPath", binary.path);
      library.text("breakpadId", breakpad_id(BuildId::from_hex(binary.build_id).value_or(BuildId())))
          .text_or_null("codeId", binary.build_id)
          .raw("arch", "null");
    });
  }
  return libraries;
}

/// By event, recording, pid and tid. It also finds when each recording starts.
std::vector<FirefoxTrack> sort_into_tracks(FirefoxContext& context) {
  const Profile& profile = context.profile;
  for (const Profile::Recording& one : profile.recordings)
    context.starts.push_back(std::min(one.start, one.first_time));
  std::map<std::tuple<EventId, std::uint32_t, std::int32_t, std::int32_t>, FirefoxTrack> tracks;
  Rows<RootId, FirefoxTrack*> by_root(profile.roots.size());
  for (const std::vector<Profile::Sample>& piece : profile.timeline) {
    for (const Profile::Sample& timed : piece) {
      const Profile::Root& root = profile.roots[context.roots[timed.caller]];
      FirefoxTrack*& track = by_root[context.roots[timed.caller]];
      if (track == nullptr) track = &tracks[{root.event, root.recording, root.pid, root.tid}];
      track->root = &root;
      track->samples.push_back(&timed);
    }
  }
  std::vector<FirefoxTrack> listed;
  for (auto& [key, track] : tracks) {
    const auto [event, recording, pid, tid] = key;
    const auto leader = tracks.find({event, recording, pid, pid});
    listed.push_back(
        {track.root, std::move(track.samples), (leader == tracks.end() ? track : leader->second).root->comm});
  }
  return listed;
}

/// `first` is the root of the first track, or null.
JsonObject describe_profile(const Profile& profile, const Profile::Root* first, std::uint64_t start) {
  const Profile::Recording& recording = profile.recordings.front();
  const Profile::Event event = first == nullptr ? Profile::Event() : profile.events[first->event];
  double interval = event.period > 1 && event.counts_time ? milliseconds(event.period) : 1;
  if (event.rate > 0) interval = 1000.0 / static_cast<double>(event.rate);
  JsonObject meta;
  meta.number("version", 24)
      .number("preprocessedProfileVersion", 55)
      .number("interval", interval)
      .number("processType", 0);
  meta.number("startTime", recording.wall_clock ? milliseconds(*recording.wall_clock + start) : 0);
  meta.text("product", first == nullptr ? "perf" : first->comm)
      .text("oscpu", "Linux " + recording.kernel)
      .text("importedFrom", "perfsym");
  // Without this the viewer would send names and addresses to a symbol server.
  return meta.flag("symbolicated", true).raw("markerSchema", "[]").raw("categories", kFirefoxCategories);
}

}  // namespace

void write_firefox_profile(const Profile& profile, unsigned jobs, const std::function<void(std::string_view)>& write) {
  FirefoxContext context{profile};
  const std::vector<JsonObject> libraries = list_libraries(context);
  const std::vector<FirefoxTrack> tracks = sort_into_tracks(context);
  const Profile::Root* first = tracks.empty() ? nullptr : tracks.front().root;
  context.has_several_events = first != nullptr && first->event != tracks.back().root->event;

  JsonObject meta = describe_profile(profile, first, context.starts.front());
  std::vector<JsonObject> warnings;
  for (const std::string& line : profile.damage())
    warnings.emplace_back().text("label", "Warning").text("format", "string").text("value", line);
  if (!warnings.empty())
    meta.list("extra", {&JsonObject().text("label", "The recording").list("entries", warnings), 1});

  std::vector<TextBuffer> texts(tracks.size());
  parallel_for(tracks.size(), jobs, [&](std::size_t index) {
    if (index > 0) texts[index].add(',');
    write_firefox_track(context, tracks[index], texts[index]);
  });
  write("{" + JsonObject().raw("meta", meta.str()).list("libs", libraries).members() + R"(,"threads":[)");
  for (const TextBuffer& text : texts) write(text.view());
  write("]}\n");
}

}  // namespace perfsym::core
