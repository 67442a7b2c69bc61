#include "output/viewers/firefox_track.h"

#include <algorithm>

#include "output/json_object.h"
#include "output/viewers/numbering.h"
#include "query/frame_groups.h"

namespace perfsym::core {
namespace {

constexpr std::int64_t kNull = INT64_MIN;

void add_number(TextBuffer& json, std::int64_t value) { value == kNull ? json.add("null") : json.add_decimal(value); }

/// Exactly, which is also many times as quick as by way of a double.
void add_milliseconds(TextBuffer& json, std::uint64_t nanoseconds) {
  constexpr std::uint64_t kInMillisecond = 1'000'000;
  json.add_decimal(nanoseconds / kInMillisecond);
  if (nanoseconds % kInMillisecond == 0) return;
  json.add('.');
  json.add_decimal(nanoseconds % kInMillisecond, 6, '0');
  json.truncate(json.view().find_last_not_of('0') + 1);
}

/// A member after others: an array, of which `add(row)` adds one element.
template <class Add>
void add_column(TextBuffer& json, std::string_view name, std::size_t rows, Add add) {
  json.print(R"(,"{}":[)", name);
  for (std::size_t row = 0; row < rows; ++row) {
    if (row > 0) json.add(',');
    add(row);
  }
  json.add(']');
}

/// Leaves the table's object open. `constants` are columns with one value in all rows.
using Constants = std::initializer_list<std::pair<std::string_view, std::string_view>>;
void open_table(TextBuffer& json, std::string_view name, std::size_t rows, Constants constants = {}) {
  json.print(R"(,"{}":{{"length":{})", name, rows);
  for (const auto& constant : constants)
    add_column(json, constant.first, rows, [&](std::size_t) { json.add(constant.second); });
}

/// Rows of numbers that are written as one array for each column.
class ColumnTable {
 public:
  ColumnTable(std::initializer_list<std::string_view> names) : names_(names) {}

  [[nodiscard]] std::int64_t size() const { return static_cast<std::int64_t>(cells_.size() / names_.size()); }
  void add(std::initializer_list<std::int64_t> row) { cells_.insert(cells_.end(), row); }
  void write(TextBuffer& json, std::string_view name, Constants constants = {}) const {
    const auto rows = static_cast<std::size_t>(size());
    open_table(json, name, rows, constants);
    for (std::size_t column = 0; column < names_.size(); ++column)
      add_column(json, names_[column], rows,
                 [&](std::size_t row) { add_number(json, cells_[row * names_.size() + column]); });
    json.add('}');
  }

 private:
  std::vector<std::string_view> names_;
  std::vector<std::int64_t> cells_;
};

std::int64_t or_null(std::uint32_t value) { return value == 0 ? kNull : value; }

/// An index of kFirefoxCategories.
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

class TrackWriter {
 public:
  TrackWriter(const FirefoxContext& context, const FirefoxTrack& track)
      : context_(context), profile_(context.profile), track_(track) {}

  void write(TextBuffer& json) {
    const std::uint64_t start = context_.starts[track_.root->recording];
    std::vector<Point> samples;
    std::vector<Point> waits;
    samples.reserve(track_.samples.size());
    for (const Profile::TimedSample* timed : track_.samples) {
      const std::int64_t caller = stack_of(timed->caller);
      samples.push_back({timed->time - start, timed->period,
                         timed->place == Profile::TimedSample::kNoPlace ? caller : extended(caller, timed->place)});
      if (track_.root->state == ThreadState::none) continue;
      if (const ThreadState state = profile_.roots[context_.roots[timed->caller]].state;
          !is_one_of(state, ThreadState::none, ThreadState::running))
        waits.push_back({timed->time - start, timed->period, string(name_of(state))});
    }
    if (!std::ranges::is_sorted(samples, {}, &Point::time)) std::ranges::stable_sort(samples, {}, &Point::time);

    json.add('{');
    json.add(identity().members());
    add_column(json, "stringArray", strings_.size(), [&](std::size_t row) { json.add(strings_[row]); });
    resources_.write(json, "resourceTable", {{"host", "null"}, {"type", "1"}});
    symbols_.write(json, "nativeSymbols");
    functions_.write(json, "funcTable", {{"columnNumber", "null"}, {"isJS", "false"}, {"relevantForJS", "false"}});
    frames_.write(json, "frameTable", {{"subcategory", "0"}, {"innerWindowID", "0"}});
    stacks_.write(json, "stackTable");
    write_samples(json, samples);
    write_markers(json, waits);
    json.add('}');
  }

 private:
  struct Point {
    std::uint64_t time;
    std::uint64_t period;
    std::int64_t what;  ///< A sample's stack, or the name of a wait's state.
  };
  struct Rows {
    std::int64_t first;
    std::int64_t count;
  };

  [[nodiscard]] JsonObject identity() const {
    const Profile::Root& root = *track_.root;
    const std::string recording = root.recording == 0 ? "" : fmt::format(".{}", root.recording);
    JsonObject thread;
    thread.text("name", context_.has_several_events ? fmt::format("{} ({})", root.comm, root.event->name)
                                                    : std::string(root.comm));
    thread.text("processName", track_.process_name).text("pid", fmt::format("{}{}", root.pid, recording));
    // Tracks must differ in their thread ids.
    if (context_.has_several_events || root.recording > 0) {
      thread.text("tid", fmt::format("{}.{}{}", root.tid, root.event->index, recording));
    } else {
      thread.number("tid", root.tid);
    }
    thread.flag("isMainThread", root.pid == root.tid).text("processType", "default");
    thread.number("processStartupTime", 0).raw("processShutdownTime", "null");
    return thread.number("registerTime", 0).raw("unregisterTime", "null").raw("pausedRanges", "[]");
  }

  void write_samples(TextBuffer& json, std::span<const Point> samples) const {
    open_table(json, "samples", samples.size());
    add_column(json, "stack", samples.size(), [&](std::size_t row) { add_number(json, samples[row].what); });
    add_column(json, "time", samples.size(), [&](std::size_t row) { add_milliseconds(json, samples[row].time); });
    if (track_.root->event->origin == Event::Origin::timed) {
      add_column(json, "weight", samples.size(), [&](std::size_t row) { add_milliseconds(json, samples[row].period); });
      json.add(R"(,"weightType":"tracing-ms"})");
    } else {
      json.add(R"(,"weight":null,"weightType":"samples"})");
    }
  }

  static void write_markers(TextBuffer& json, std::span<const Point> waits) {
    open_table(json, "markers", waits.size(), {{"phase", "1"}, {"category", "0"}, {"data", "null"}});
    add_column(json, "name", waits.size(), [&](std::size_t row) { add_number(json, waits[row].what); });
    add_column(json, "startTime", waits.size(), [&](std::size_t row) { add_milliseconds(json, waits[row].time); });
    add_column(json, "endTime", waits.size(),
               [&](std::size_t row) { add_milliseconds(json, waits[row].time + waits[row].period); });
    json.add('}');
  }

  std::int64_t stack_of(std::uint32_t node) {
    std::int64_t stack = kNull;
    for (; !profile_.nodes[node].is_root(); node = profile_.nodes[node].parent) {
      if (const auto known = node_stacks_.find(node); known != node_stacks_.end()) {
        stack = known->second;
        break;
      }
      path_.push_back(node);
    }
    for (; !path_.empty(); path_.pop_back())
      stack = node_stacks_[path_.back()] = extended(stack, profile_.nodes[path_.back()].item);
    return stack;
  }

  /// The stack in which a place is called from `stack`.
  std::int64_t extended(std::int64_t stack, std::uint32_t place) {
    const auto [known, is_new] =
        extensions_.try_emplace({static_cast<std::uint32_t>(stack == kNull ? 0 : stack + 1), place});
    if (is_new) {
      const auto [first, count] = frames_of(profile_.places[place]);
      for (std::int64_t row = first; row < first + count; ++row)
        stacks_.add({std::exchange(stack, stacks_.size()), row});
      known->second = static_cast<std::uint32_t>(stack);
    }
    return known->second;
  }

  std::int64_t string(std::string_view text) {
    return string_numbers_.of(std::string(text), [&](std::uint32_t) { strings_.push_back(json_string(text)); });
  }

  std::int64_t function_of(const Location& location, const SourceFrame& frame) {
    const auto [known, is_new] = known_functions_.try_emplace(key_of(location, frame));
    if (!is_new) return known->second;
    std::int64_t resource = -1;
    if (const Image* image = location.image) {
      const std::uint32_t library = context_.libraries.at(image);
      resource = resource_numbers_.of(
          library, [&](std::uint32_t) { resources_.add({library, string(base_name(image->name()))}); });
    }
    const std::int64_t name = string(frame_label(location, frame));
    return known->second = function_numbers_.of({name, resource}, [&](std::uint32_t) {
      functions_.add({name, resource, frame.position.file.empty() ? kNull : string(frame.position.file),
                      or_null(frame.declaration_line)});
    });
  }

  /// From the real function inwards.
  Rows frames_of(const Profile::Place& place) {
    const Resolution& resolution = *place.resolution;
    const auto [known, is_new] = rows_.try_emplace(&resolution, Rows{frames_.size(), std::ssize(resolution.frames)});
    if (!is_new) return known->second;
    const Image* image = place.location->image;
    const std::int64_t address =
        image != nullptr && resolution.address ? relative_address(*image, *resolution.address) : -1;
    std::int64_t symbol = kNull;
    if (const Symbol* real = resolution.symbol; real != nullptr && address >= 0) {
      symbol = symbol_numbers_.of(real, [&](std::uint32_t) {
        symbols_.add({context_.libraries.at(image), relative_address(*image, real->start),
                      string(resolution.function().name), static_cast<std::int64_t>(real->size)});
      });
    }
    std::int64_t depth = 0;
    for (auto frame = resolution.frames.rbegin(); frame != resolution.frames.rend(); ++frame) {
      frames_.add({function_of(*place.location, *frame), address, depth++, symbol, or_null(frame->position.line),
                   or_null(frame->position.column), category_of(place, *frame)});
    }
    return known->second;
  }

  const FirefoxContext& context_;
  const Profile& profile_;
  const FirefoxTrack& track_;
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
  HashMap<FrameKey, std::int64_t> known_functions_;
  HashMap<const Resolution*, Rows> rows_;
  HashMap<std::pair<std::uint32_t, std::uint32_t>, std::uint32_t> extensions_;  ///< By the stack plus 1, and the place.
  HashMap<std::uint32_t, std::int64_t> node_stacks_;
  std::vector<std::uint32_t> path_;
};

}  // namespace

void write_firefox_track(const FirefoxContext& context, const FirefoxTrack& track, TextBuffer& json) {
  TrackWriter(context, track).write(json);
}

}  // namespace perfsym::core
