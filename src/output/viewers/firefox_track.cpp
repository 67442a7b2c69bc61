#include "output/viewers/firefox_track.h"

#include <algorithm>

#include "base/numbering.h"
#include "output/json_object.h"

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
std::int64_t category_of(const Profile& profile, PlaceId place, const Profile::Frame& frame) {
  if (profile.places[place].is_tail_call) return 4;
  if (profile.binary_of(place).is_in_kernel) return 2;
  if (profile.definition_of(frame).name.empty()) return 0;
  return profile.binary_of(place).is_generated ? 3 : 1;
}

/// The profiler counts addresses from the first loadable byte of a library.
std::int64_t relative_address(const Profile::Binary& binary, std::uint64_t address) {
  const std::uint64_t relative = address - binary.first_address;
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
    for (const Profile::Sample* timed : track_.samples) {
      const std::int64_t caller = stack_of(timed->caller);
      samples.push_back(
          {timed->time - start, timed->period, timed->place == kNoPlace ? caller : extended(caller, timed->place)});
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
  struct RowRange {
    std::int64_t first;
    std::int64_t count;
  };

  [[nodiscard]] JsonObject identity() const {
    const Profile::Root& root = *track_.root;
    const std::string recording = root.recording == 0 ? "" : fmt::format(".{}", root.recording);
    JsonObject thread;
    thread.text("name", context_.has_several_events
                            ? fmt::format("{} ({})", root.comm, profile_.events[root.event].name)
                            : std::string(root.comm));
    thread.text("processName", track_.process_name).text("pid", fmt::format("{}{}", root.pid, recording));
    // Tracks must differ in their thread ids.
    if (context_.has_several_events || root.recording > 0) {
      thread.text("tid", fmt::format("{}.{}{}", root.tid, index_of(root.event), recording));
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
    if (profile_.events[track_.root->event].is_timed) {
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

  std::int64_t stack_of(NodeId node) {
    std::int64_t stack = kNull;
    for (; !profile_.nodes[node].is_root(); node = profile_.nodes[node].parent) {
      if (const auto known = node_stacks_.find(node); known != node_stacks_.end()) {
        stack = known->second;
        break;
      }
      path_.push_back(node);
    }
    for (; !path_.empty(); path_.pop_back())
      stack = node_stacks_[path_.back()] = extended(stack, profile_.nodes[path_.back()].place());
    return stack;
  }

  /// The stack in which a place is called from `stack`.
  std::int64_t extended(std::int64_t stack, PlaceId place) {
    const auto [known, is_new] =
        extensions_.try_emplace({static_cast<std::uint32_t>(stack == kNull ? 0 : stack + 1), place});
    if (is_new) {
      const auto [first, count] = frames_of(place);
      for (std::int64_t row = first; row < first + count; ++row)
        stacks_.add({std::exchange(stack, stacks_.size()), row});
      known->second = static_cast<std::uint32_t>(stack);
    }
    return known->second;
  }

  std::int64_t string(std::string_view text) {
    return string_numbers_.of(std::string(text), [&](std::uint32_t) { strings_.push_back(json_string(text)); });
  }

  std::int64_t function_of(const Profile::Frame& frame) {
    const Profile::Definition& own = profile_.definition_of(frame);
    const auto [known, is_new] = known_functions_.try_emplace(own.function);
    if (!is_new) return known->second;
    std::int64_t resource = -1;
    if (const std::string_view path = profile_.binaries[own.binary].path; !path.empty()) {
      const std::uint32_t library = context_.libraries[own.binary];
      resource =
          resource_numbers_.of(library, [&](std::uint32_t) { resources_.add({library, string(base_name(path))}); });
    }
    functions_.add({string(profile_.function_of(frame).title), resource,
                    frame.file == FileId() ? kNull : string(profile_.files[frame.file]), or_null(own.line)});
    return known->second = functions_.size() - 1;
  }

  /// From the real function inwards.
  RowRange frames_of(PlaceId id) {
    const Profile::Place& place = profile_.places[id];
    const auto [known, is_new] = rows_.try_emplace(id, RowRange{frames_.size(), place.frame_count});
    if (!is_new) return known->second;
    const Profile::Binary& binary = profile_.binary_of(id);
    const std::int64_t address = place.has_address ? relative_address(binary, place.address) : -1;
    std::int64_t symbol = kNull;
    if (const Profile::Definition& host = profile_.host_of(id); host.size > 0 && !host.name.empty() && address >= 0) {
      symbol = symbol_numbers_.of({host.binary, host.start}, [&](std::uint32_t) {
        // The host's own name may be one that edits have removed.
        const std::string_view name = profile_.definition_of(profile_.frames_of(id).back()).name;
        symbols_.add({context_.libraries[host.binary], relative_address(binary, host.start), string(name),
                      static_cast<std::int64_t>(host.size)});
      });
    }
    for (std::uint32_t depth = 0; depth < place.frame_count; ++depth) {
      const Profile::Frame& frame = profile_.frames_of(id)[place.frame_count - 1 - depth];
      frames_.add({function_of(frame), address, depth, symbol, or_null(frame.line), or_null(frame.column),
                   category_of(profile_, id, frame)});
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
  Numbering<std::pair<BinaryId, std::uint64_t>> symbol_numbers_;

  HashMap<FunctionId, std::int64_t> known_functions_;
  HashMap<PlaceId, RowRange> rows_;
  HashMap<std::pair<std::uint32_t, PlaceId>, std::uint32_t> extensions_;  ///< By the stack plus 1, and the place.
  HashMap<NodeId, std::int64_t> node_stacks_;
  std::vector<NodeId> path_;
};

}  // namespace

void write_firefox_track(const FirefoxContext& context, const FirefoxTrack& track, TextBuffer& json) {
  TrackWriter(context, track).write(json);
}

}  // namespace perfsym::core
