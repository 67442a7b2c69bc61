#include "output/viewers/pprof.h"

#include <fmt/format.h>
#include <protozero/pbf_writer.hpp>

#include <map>

#include "base/error.h"
#include "base/gzip.h"
#include "base/limits.h"
#include "base/numbering.h"
#include "base/parallel.h"
#include "base/text.h"
#include "query/edited_profile.h"
#include "query/ranking.h"

namespace perfsym::core {
namespace {

/// The fields of the message Profile.
enum PprofField : std::uint8_t {
  kSampleType = 1,
  kSample,
  kMapping,
  kLocation,
  kFunction,
  kString,
  kStartTime = 9,
  kDuration,
  kPeriodType,
  kPeriod,
  kComment,
  kDefaultType
};

/// A message whose fields 1, 2, 3 and so on are these numbers.
std::string numbered_fields(std::initializer_list<std::uint64_t> values) {
  std::string bytes;
  protozero::pbf_writer message(bytes);
  protozero::pbf_tag_type field = 0;
  for (const std::uint64_t value : values) {
    ++field;
    if (value != 0) message.add_uint64(field, value);
  }
  return bytes;
}

class PprofWriter {
 public:
  explicit PprofWriter(const Profile& profile) : profile_(profile), events_(profile.sampled_events()) {
    string("");
    if (events_.size() > limits::kPprofEvents)
      throw Error(fmt::format("{}: it has {} events, and the limit for pprof is {}; --event NAME chooses some",
                              profile.name(), events_.size(), limits::kPprofEvents));
  }

  std::string write(unsigned jobs) {
    add_sample_types();
    add_labels();
    // The first piece is the code, which numbers texts and mappings. The others are samples, which do not.
    constexpr std::size_t kNodesInPiece = 16384;
    std::vector<std::string> pieces(1 + (profile_.nodes.size() + kNodesInPiece - 1) / kNodesInPiece);
    parallel_for(pieces.size(), jobs, [&](std::size_t piece) {
      if (piece == 0) return add_code();
      const auto nodes = std::span(profile_.nodes).subspan((piece - 1) * kNodesInPiece);
      pieces[piece] = samples_in(nodes.first(std::min(nodes.size(), kNodesInPiece)));
    });
    for (std::string& piece : pieces) bytes_ += std::exchange(piece, {});
    add_times();
    for (const std::string& line : profile_.damage()) message_.add_uint64(kComment, string("Warning: " + line));
    return std::move(bytes_);
  }

 private:
  std::uint64_t string(std::string_view text) {
    return strings_.of(std::string(text), [&](std::uint32_t) { message_.add_string(kString, printable(text)); });
  }

  /// As when pprof merges profiles: the earliest start, and the sum of the durations.
  void add_times() {
    std::uint64_t start = UINT64_MAX;
    std::uint64_t duration = 0;
    for (const Profile::Recording& source : profile_.recordings) {
      if (source.wall_clock && source.first_time != 0) start = std::min(start, *source.wall_clock + source.first_time);
      duration += source.end_time - source.first_time;
    }
    if (start != UINT64_MAX) message_.add_uint64(kStartTime, start);
    message_.add_uint64(kDuration, duration);
  }

  void add_sample_types() {
    const std::vector<Whole> wholes = Columns(profile_, events_).wholes;
    for (const Whole& sums : wholes) {
      const Profile::Event& event = sums.event;
      const bool is_alone = events_.size() == 1;
      const std::uint64_t type = string(is_alone && event.counts_time && !event.is_timed ? "cpu" : event.name);
      message_.add_message(kSampleType,
                           numbered_fields({string(is_alone ? "samples" : event.name + "_samples"), string("count")}));
      const std::string period_type = numbered_fields({type, string(event.counts_time ? "nanoseconds" : "count")});
      message_.add_message(kSampleType, period_type);
      if (&sums != wholes.data()) continue;
      message_.add_uint64(kDefaultType, type);
      message_.add_message(kPeriodType, period_type);
      message_.add_uint64(kPeriod, sums.all.period / std::max<std::uint64_t>(sums.all.samples, 1));
    }
    if (events_.empty()) message_.add_message(kSampleType, numbered_fields({string("samples"), string("count")}));
  }

  /// pprof takes the first mapping for it. Of several programs, this is the one in most stacks.
  void add_main_program() {
    const Rows<PlaceId, Costs> costs = profile_.place_costs();
    std::map<std::uint32_t, std::pair<const Profile::Binary*, std::uint64_t>> programs;
    for (const PlaceId place : profile_.places.ids()) {
      const Profile::Binary& binary = profile_.binary_of(place);
      if (binary.is_program && !binary.mappings.empty())
        programs[binary.rank] = {&binary, programs[binary.rank].second + costs[place].total.samples};
    }
    const auto best = std::ranges::max_element(programs, {}, [](const auto& entry) { return entry.second.second; });
    if (best != programs.end()) mapping_id(*best->second.first, best->second.first->mappings.front());
  }

  std::uint64_t mapping_id(const Profile::Binary& binary, const Profile::Mapping& mapping) {
    return 1 + mapping_numbers_.of(&mapping, [&](std::uint64_t number) {
      // The last four say that functions, files, lines and inlines are there, so that pprof does not look for them.
      message_.add_message(kMapping, numbered_fields({number + 1, mapping.start, mapping.end, mapping.offset,
                                                      string(binary.path), string(binary.build_id), 1, 1, 1, 1}));
    });
  }

  std::uint64_t function_id(const Profile::Frame& frame) {
    std::uint64_t& id = function_ids_[{frame.definition, frame.file}];
    if (id != 0) return id;
    const Profile::Definition& own = profile_.definition_of(frame);
    const std::string_view title = profile_.function_of(frame).title;
    const std::uint64_t name = string(title);
    const std::uint64_t file = string(profile_.files[frame.file]);
    // pprof would demangle and shorten a name that equals its system name.
    const std::uint64_t system_name = own.stored_name == title ? 0 : string(own.stored_name);
    return id = 1 + functions_.of({name, system_name, file, own.line}, [&](std::uint64_t number) {
      message_.add_message(kFunction, numbered_fields({number + 1, name, system_name, file, own.line}));
    });
  }

  void add_location(PlaceId place) {
    const Profile::Binary& binary = profile_.binary_of(place);
    const std::uint64_t offset = profile_.places[place].offset;
    const std::uint64_t id = index_of(place) + 1;
    const auto mapping = std::find_if(
        binary.mappings.rbegin(), binary.mappings.rend(),
        [&](const Profile::Mapping& one) { return offset >= one.offset && offset - one.offset < one.end - one.start; });
    // An address that nothing is mapped at may be any word of the stack.
    std::string bytes =
        mapping == binary.mappings.rend()
            ? numbered_fields({id, 0, binary.path.empty() ? 0 : offset})
            : numbered_fields({id, mapping_id(binary, *mapping), mapping->start + (offset - mapping->offset)});
    for (const Profile::Frame& frame : profile_.frames_of(place))
      protozero::pbf_writer(bytes).add_message(4, numbered_fields({function_id(frame), frame.line, frame.column}));
    message_.add_message(kLocation, bytes);
  }

  void add_code() {
    add_main_program();
    for (const PlaceId place : profile_.places.ids()) add_location(place);
  }

  void add_labels() {
    for (const Profile::Root& root : profile_.roots) {
      protozero::pbf_writer writer(labels_.emplace_back());
      writer.add_message(3, numbered_fields({string("pid"), 0, static_cast<std::uint64_t>(root.pid)}));
      writer.add_message(3, numbered_fields({string("tid"), 0, static_cast<std::uint64_t>(root.tid)}));
      writer.add_message(3, numbered_fields({string("comm"), string(root.comm)}));
      if (root.state != ThreadState::none)
        writer.add_message(3, numbered_fields({string("state"), string(name_of(root.state))}));
      if (profile_.recordings.size() > 1)
        writer.add_message(3, numbered_fields({string("recording"), string(profile_.recordings[root.recording].name)}));
      writer.add_message(3, numbered_fields({string("stack_end"), string(name_of(root.end))}));
    }
  }

  [[nodiscard]] std::string samples_in(std::span<const Profile::Node> nodes) const {
    std::string samples;
    std::string bytes;
    std::vector<PlaceId> stack;
    std::vector<std::uint32_t> places;
    std::vector<std::uint64_t> values;
    for (const Profile::Node& node : nodes) {
      if (node.self.samples == 0) continue;
      const Profile::Root& root = profile_.stack_of(node, stack);
      places.resize(stack.size());
      std::ranges::transform(stack, places.begin(), [](PlaceId place) { return index_of(place) + 1; });
      values.clear();
      for (const EventId event : events_) {
        const Cost cost = event == root.event ? node.self : Cost();
        values.insert(values.end(), {cost.samples, cost.period});
      }
      bytes.clear();
      protozero::pbf_writer sample(bytes);
      sample.add_packed_uint64(1, places.begin(), places.end());
      sample.add_packed_uint64(2, values.begin(), values.end());
      protozero::pbf_writer(samples).add_message(
          kSample, bytes += labels_[static_cast<std::size_t>(&root - profile_.roots.data())]);
    }
    return samples;
  }

  const Profile& profile_;
  std::vector<EventId> events_;
  std::string bytes_;
  protozero::pbf_writer message_{bytes_};
  Numbering<std::string> strings_;
  Numbering<const Profile::Mapping*> mapping_numbers_;
  Numbering<std::array<std::uint64_t, 4>> functions_;
  HashMap<std::pair<DefinitionId, FileId>, std::uint64_t> function_ids_;
  std::vector<std::string> labels_;  ///< By root.
};

}  // namespace

std::string pprof_profile(Profile& profile, unsigned jobs) {
  forget_dropped_threads(profile);
  profile.canonicalize(jobs);
  return gzipped(PprofWriter(profile).write(jobs));
}

}  // namespace perfsym::core
