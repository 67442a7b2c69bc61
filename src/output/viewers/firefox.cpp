#include "output/viewers/firefox.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "output/json_object.h"
#include "output/viewers/numbering.h"
#include "query/frame_groups.h"

namespace perfsym::core {
namespace {

constexpr std::int64_t kNull = INT64_MIN;
constexpr std::string_view kCategories =
    R"([{"name":"Unknown","color":"grey","subcategories":["Other"]},{"name":"User","color":"yellow","subcategories":["Other"]},)"
    R"({"name":"Kernel","color":"orange","subcategories":["Other"]},{"name":"JIT","color":"green","subcategories":["Other"]},)"
    R"({"name":"Inferred tail call","color":"purple","subcategories":["Other"]}])";

/// Rows of numbers that are written as one array for each column.
class ColumnTable {
 public:
  ColumnTable(std::initializer_list<std::string_view> names) : names_(names), columns_(names.size()) {}

  void add(std::initializer_list<std::int64_t> row) {
    auto column = columns_.begin();
    for (const std::int64_t value : row)
      (column++)->append(rows_ == 0 ? "" : ",").append(value == kNull ? "null" : fmt::format_int(value).c_str());
    ++rows_;
  }

  /// `constants` are further columns with one value in all rows.
  [[nodiscard]] JsonObject json(
      std::initializer_list<std::pair<std::string_view, std::string_view>> constants = {}) const {
    JsonObject table;
    table.number("length", rows_);
    for (std::size_t index = 0; index < names_.size(); ++index) table.raw(names_[index], "[" + columns_[index] + "]");
    for (const auto& [name, value] : constants)
      table.raw(name, fmt::format("[{}]", fmt::join(std::vector(rows_, value), ",")));
    return table;
  }

 private:
  std::vector<std::string_view> names_;
  std::vector<std::string> columns_;
  std::size_t rows_ = 0;
};

std::int64_t or_null(std::uint32_t value) { return value == 0 ? kNull : value; }
double milliseconds(std::uint64_t nanoseconds) { return static_cast<double>(nanoseconds) / 1e6; }

std::int64_t category_of(const Profile::Place& place, const SourceFrame& frame) {
  const Location& location = *place.location;
  if (place.is_tail_call) return 4;
  if (location.is_in_kernel()) return 2;
  if (frame.name.empty()) return 0;
  return location.image->kind() == Image::Kind::generated ? 3 : 1;
}

/// The profiler counts addresses from the first loadable byte of a library.
std::int64_t relative_address(const Image& image, ElfAddress address) {
  const Segment* first = image.binary() == nullptr ? nullptr : image.binary()->segment_of_type(PT_LOAD);
  const std::uint64_t relative = first == nullptr ? address.value : address - first->address;
  return relative <= INT32_MAX ? static_cast<std::int64_t>(relative) : -1;
}

std::string breakpad_id(const BuildId& id) {
  std::array<std::uint8_t, 16> bytes{};
  std::ranges::transform(clamped(id.bytes(), 0, bytes.size()), bytes.begin(),
                         [](std::byte byte) { return static_cast<std::uint8_t>(byte); });
  std::reverse(bytes.begin(), bytes.begin() + 4);
  std::swap(bytes[4], bytes[5]);
  std::swap(bytes[6], bytes[7]);
  return fmt::format("{:02X}0", fmt::join(bytes, ""));
}

/// The files that all tracks refer to.
struct Libraries {
  std::uint32_t number_of(const Image& image) {
    return numbers.of(image.build_id().hex() + std::string(image.name()),
                      [&](std::uint32_t) { images.push_back(&image); });
  }

  Numbering<std::string> numbers;
  std::vector<const Image*> images;
};

class Track {
 public:
  Track(Libraries& libraries, const Profile::Root& root)
      : libraries_(libraries), event_(*root.event), recording_(root.recording), pid_(root.pid), tid_(root.tid) {}

  /// The stack in which `place` is called from `stack`.
  std::int64_t extended(std::int64_t stack, const Profile::Place& place) {
    const auto [first, count] = frames_of(place);
    for (std::int64_t row = first; row < first + count; ++row)
      stack = stack_numbers_.of({stack, row}, [&](std::uint32_t) { stacks_.add({stack, row}); });
    return stack;
  }

  void add(std::uint64_t time, std::int64_t stack, std::uint64_t period, const Profile::Root& root) {
    samples_.push_back({time, stack, period});
    name_ = root.comm;
    if (root.state > ThreadState::running) waits_.push_back({time, string(name_of(root.state)), period});
  }

  [[nodiscard]] std::string_view name() const { return name_; }
  [[nodiscard]] const Event& event() const { return event_; }

  [[nodiscard]] JsonObject json(std::string_view process_name, bool names_event) const {
    JsonObject thread;
    thread.text("name", names_event ? fmt::format("{} ({})", name_, event_.name) : std::string(name_))
        .text("processName", process_name)
        .text("pid", recording_ == 0 ? std::to_string(pid_) : fmt::format("{}.{}", pid_, recording_));
    // Tracks must differ in their thread ids.
    thread
        .raw("tid", names_event || recording_ > 0
                        ? json_string(fmt::format("{}.{}{}", tid_, event_.index,
                                                  recording_ == 0 ? "" : fmt::format(".{}", recording_)))
                        : std::to_string(tid_))
        .flag("isMainThread", pid_ == tid_)
        .text("processType", "default");
    thread.number("processStartupTime", 0)
        .raw("processShutdownTime", "null")
        .number("registerTime", 0)
        .raw("unregisterTime", "null")
        .raw("pausedRanges", "[]");
    thread.raw("stringArray", fmt::format("[{}]", fmt::join(strings_, ",")))
        .raw("resourceTable", resources_.json({{"host", "null"}, {"type", "1"}}).str());
    thread.raw("nativeSymbols", symbols_.json().str())
        .raw("funcTable",
             functions_.json({{"columnNumber", "null"}, {"isJS", "false"}, {"relevantForJS", "false"}}).str());
    thread.raw("frameTable", frames_.json({{"subcategory", "0"}, {"innerWindowID", "0"}}).str())
        .raw("stackTable", stacks_.json().str());
    return thread.raw("samples", samples_json()).raw("markers", markers_json());
  }

 private:
  struct Point {
    std::uint64_t time;
    std::int64_t stack;
    std::uint64_t period;
  };

  [[nodiscard]] std::string markers_json() const {
    ColumnTable table{"name"};
    std::vector<double> starts;
    std::vector<double> ends;
    for (const auto& [time, name, length] : waits_) {
      table.add({name});
      starts.push_back(milliseconds(time));
      ends.push_back(milliseconds(time + length));
    }
    return table.json({{"phase", "1"}, {"category", "0"}, {"data", "null"}})
        .raw("startTime", fmt::format("[{}]", fmt::join(starts, ",")))
        .raw("endTime", fmt::format("[{}]", fmt::join(ends, ",")))
        .str();
  }

  [[nodiscard]] std::string samples_json() const {
    std::vector<Point> sorted = samples_;
    std::ranges::stable_sort(sorted, {}, &Point::time);
    ColumnTable table{"stack"};
    std::vector<double> times;
    std::vector<double> weights;
    for (const Point& point : sorted) {
      table.add({point.stack});
      times.push_back(milliseconds(point.time));
      weights.push_back(milliseconds(point.period));
    }
    const bool is_timed = event_.origin == Event::Origin::timed;
    return table.json()
        .raw("time", fmt::format("[{}]", fmt::join(times, ",")))
        .raw("weight", is_timed ? fmt::format("[{}]", fmt::join(weights, ",")) : "null")
        .text("weightType", is_timed ? "tracing-ms" : "samples")
        .str();
  }

  std::int64_t string(std::string_view text) {
    return string_numbers_.of(std::string(text), [&](std::uint32_t) { strings_.push_back(json_string(text)); });
  }

  /// The first of a location's rows, from the real function inwards, and how many they are.
  std::pair<std::int64_t, std::int64_t> frames_of(const Profile::Place& place) {
    const Location& location = *place.location;
    const Resolution& resolution = *place.resolution;
    const auto [entry, is_new] = rows_.try_emplace(&resolution);
    if (!is_new) return entry->second;
    std::int64_t resource = -1;
    std::int64_t symbol = kNull;
    std::int64_t address = -1;
    if (const Image* image = location.image) {
      const std::uint32_t library = libraries_.number_of(*image);
      resource = resource_numbers_.of(
          library, [&](std::uint32_t) { resources_.add({library, string(base_name(image->name()))}); });
      if (resolution.address) address = relative_address(*image, *resolution.address);
      if (const Symbol* real = resolution.symbol; real != nullptr && address >= 0) {
        symbol = symbol_numbers_.of(real, [&](std::uint32_t) {
          symbols_.add({library, relative_address(*image, real->start), string(resolution.function().name),
                        static_cast<std::int64_t>(real->size)});
        });
      }
    }
    std::int64_t depth = 0;
    for (auto frame = resolution.frames.rbegin(); frame != resolution.frames.rend(); ++frame) {
      const std::int64_t name = string(frame_label(location, *frame));
      const std::int64_t function = function_numbers_.of({name, resource}, [&](std::uint32_t) {
        functions_.add({name, resource, frame->position.file.empty() ? kNull : string(frame->position.file),
                        or_null(frame->declaration_line)});
      });
      frames_.add({function, address, depth++, symbol, or_null(frame->position.line), or_null(frame->position.column),
                   category_of(place, *frame)});
    }
    return entry->second = {std::exchange(frame_count_, frame_count_ + depth), depth};
  }

  Libraries& libraries_;
  const Event& event_;
  std::uint32_t recording_;
  std::int32_t pid_;
  std::int32_t tid_;
  std::string_view name_;
  std::vector<Point> samples_;
  std::vector<Point> waits_;  ///< With the name of their state for a stack.
  std::vector<std::string> strings_;
  ColumnTable resources_{"lib", "name"};
  ColumnTable symbols_{"libIndex", "address", "name", "functionSize"};
  ColumnTable functions_{"name", "resource", "fileName", "lineNumber"};
  ColumnTable frames_{"func", "address", "inlineDepth", "nativeSymbol", "line", "column", "category"};
  ColumnTable stacks_{"prefix", "frame"};
  Numbering<std::string> string_numbers_;
  Numbering<std::uint32_t> resource_numbers_;
  Numbering<const Symbol*> symbol_numbers_;
  Numbering<std::pair<std::int64_t, std::int64_t>> function_numbers_;
  Numbering<std::pair<std::int64_t, std::int64_t>> stack_numbers_;
  HashMap<const Resolution*, std::pair<std::int64_t, std::int64_t>> rows_;
  std::int64_t frame_count_ = 0;
};

/// By event, recording, pid and tid.
using Tracks = std::map<std::tuple<std::uint32_t, std::uint32_t, std::int32_t, std::int32_t>, std::unique_ptr<Track>>;

/// For each recording. A stretch of time comes in the timeline when it ends, so the first need not be the earliest.
std::vector<std::uint64_t> starts_of(const Profile& profile) {
  std::vector<std::uint64_t> starts;
  for (const Profile::Source& source : profile.recordings)
    starts.push_back(source.metadata->sample_times.value_or(std::pair(UINT64_MAX, 0)).first);
  const std::vector<std::uint32_t> roots = profile.root_of_each_node();
  for (const std::vector<Profile::Moment>& piece : profile.timeline) {
    for (const Profile::Moment& moment : piece) {
      std::uint64_t& start = starts[profile.roots[roots[moment.caller]].recording];
      start = std::min(start, moment.time);
    }
  }
  return starts;
}

/// Each recording's times count from its own start. Returns that of the first.
std::uint64_t fill_tracks(Profile profile, Tracks& tracks, Libraries& libraries) {
  constexpr std::int64_t kNotYet = -1;
  struct Known {
    const Profile::Root* root = nullptr;
    Track* track = nullptr;
    std::int64_t stack = kNotYet;
  };
  std::vector<Known> known(profile.nodes.size());
  std::vector<std::uint32_t> path;
  const std::vector<std::uint64_t> starts = starts_of(profile);
  for (std::vector<Profile::Moment>& piece : profile.timeline) {
    for (const Profile::Moment& moment : std::exchange(piece, {})) {
      for (std::uint32_t node = moment.caller; node != Profile::Node::kNoParent && known[node].stack == kNotYet;
           node = profile.nodes[node].parent)
        path.push_back(node);
      for (; !path.empty(); path.pop_back()) {
        const Profile::Node& node = profile.nodes[path.back()];
        if (node.is_root()) {
          const Profile::Root& root = profile.roots[node.item];
          std::unique_ptr<Track>& track = tracks[{root.event->index, root.recording, root.pid, root.tid}];
          if (!track) track = std::make_unique<Track>(libraries, root);
          known[path.back()] = {&root, track.get(), kNull};
        } else {
          const auto [root, track, stack] = known[node.parent];
          known[path.back()] = {root, track, track->extended(stack, profile.places[node.item])};
        }
      }
      auto [root, track, stack] = known[moment.caller];
      if (moment.place != Profile::Moment::kNoPlace) stack = track->extended(stack, profile.places[moment.place]);
      track->add(moment.time - starts[root->recording], stack, moment.period, *root);
    }
  }
  return starts.front() == UINT64_MAX ? 0 : starts.front();
}

}  // namespace

std::string firefox_profile(Profile profile) {
  const Metadata& metadata = *profile.recordings.front().metadata;
  Libraries files;
  Tracks tracks;
  const std::uint64_t start = fill_tracks(std::move(profile), tracks, files);
  const Event* event = tracks.empty() ? nullptr : &tracks.begin()->second->event();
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
  meta.number("startTime",
              metadata.clock ? milliseconds(metadata.clock->wall_time + (start - metadata.clock->time)) : 0);
  meta.text("product", tracks.empty() ? "perf" : tracks.begin()->second->name())
      .text("oscpu", "Linux " + metadata.os_release)
      .text("importedFrom", "perfsym");
  // Without this the viewer would send names and addresses to a symbol server.
  meta.flag("symbolicated", true).raw("markerSchema", "[]").raw("categories", kCategories);

  std::vector<JsonObject> libraries;
  for (const Image* image : files.images) {
    JsonObject& library = libraries.emplace_back();
    library.text("name", base_name(image->name()))
        .text("debugName", base_name(image->name()))
        .text("path", image->name())
        .text("debugPath", image->name());
    library.text("breakpadId", breakpad_id(image->build_id()))
        .text_or_null("codeId", image->build_id().hex())
        .raw("arch", "null");
  }
  const bool has_several_events = event != nullptr && event != &tracks.rbegin()->second->event();
  std::vector<JsonObject> threads;
  for (const auto& [key, track] : tracks) {
    const auto leader = tracks.find({std::get<0>(key), std::get<1>(key), std::get<2>(key), std::get<2>(key)});
    threads.push_back(track->json((leader == tracks.end() ? track : leader->second)->name(), has_several_events));
  }
  return JsonObject().raw("meta", meta.str()).list("libs", libraries).list("threads", threads).line();
}

}  // namespace perfsym::core
