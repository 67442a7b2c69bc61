#include "output/viewers/firefox.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "base/parallel.h"
#include "output/json_object.h"
#include "output/viewers/firefox_track.h"
#include "output/viewers/numbering.h"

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
  std::map<std::uint32_t, const Image*> images;
  for (const Profile::Place& place : context.profile.places) {
    const Image* image = place.location == nullptr ? nullptr : place.location->image;
    if (image != nullptr && context.libraries.try_emplace(image).second) images[image->id()] = image;
  }
  Numbering<std::string> numbers;
  std::vector<JsonObject> libraries;
  for (const auto& entry : images) {
    const Image& image = *entry.second;
    context.libraries[&image] = numbers.of(image.build_id().hex() + std::string(image.name()), [&](std::uint32_t) {
      JsonObject& library = libraries.emplace_back();
      library.text("name", base_name(image.name())).text("debugName", base_name(image.name()));
      library.text("path", image.name()).text("debugPath", image.name());
      library.text("breakpadId", breakpad_id(image.build_id()))
          .text_or_null("codeId", image.build_id().hex())
          .raw("arch", "null");
    });
  }
  return libraries;
}

/// By event, recording, pid and tid. It also finds when each recording starts: a stretch of time comes in the timeline
/// when it ends, so the first need not be the earliest.
std::vector<FirefoxTrack> sort_into_tracks(FirefoxContext& context) {
  const Profile& profile = context.profile;
  for (const Profile::Source& source : profile.recordings)
    context.starts.push_back(source.metadata->sample_times.value_or(std::pair(UINT64_MAX, 0)).first);
  std::map<std::tuple<std::uint32_t, std::uint32_t, std::int32_t, std::int32_t>, FirefoxTrack> tracks;
  std::vector<FirefoxTrack*> by_root(profile.roots.size());
  for (const std::vector<Profile::TimedSample>& piece : profile.timeline) {
    for (const Profile::TimedSample& timed : piece) {
      const Profile::Root& root = profile.roots[context.roots[timed.caller]];
      FirefoxTrack*& track = by_root[context.roots[timed.caller]];
      if (track == nullptr) track = &tracks[{root.event->index, root.recording, root.pid, root.tid}];
      track->root = &root;
      track->samples.push_back(&timed);
      context.starts[root.recording] = std::min(context.starts[root.recording], timed.time);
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
JsonObject describe_profile(const Metadata& metadata, const Profile::Root* first, std::uint64_t start) {
  const Event* event = first == nullptr ? nullptr : first->event;
  double interval = 1;
  if (event != nullptr && event->period_or_frequency > 0 && event->has(abi::AttrFlag::frequency)) {
    interval = 1000.0 / static_cast<double>(event->period_or_frequency);
  } else if (event != nullptr && event->period_or_frequency > 1 && event->counts_time()) {
    interval = milliseconds(event->period_or_frequency);
  }
  JsonObject meta;
  meta.number("version", 24)
      .number("preprocessedProfileVersion", 55)
      .number("interval", interval)
      .number("processType", 0);
  meta.number("startTime", metadata.clock ? milliseconds(metadata.clock->wall_time_at(start)) : 0);
  meta.text("product", first == nullptr ? "perf" : first->comm)
      .text("oscpu", "Linux " + metadata.os_release)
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
  const std::uint64_t start = context.starts.front() == UINT64_MAX ? 0 : context.starts.front();
  JsonObject meta = describe_profile(*profile.recordings.front().metadata, first, start);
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
