#include "output/viewers/pprof.h"

#include <protozero/pbf_writer.hpp>
#include <sys/mman.h>

#include "base/error.h"
#include "base/parallel.h"
#include "base/text.h"
#include "output/viewers/gzip.h"
#include "output/viewers/numbering.h"
#include "query/edited_profile.h"
#include "query/frame_groups.h"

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
  PprofWriter(const Profile& profile, const FirstMappings& mappings)
      : profile_(profile), mappings_(mappings), events_(profile.events()) {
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
    for (const Profile::Source& source : profile_.recordings) {
      const auto& clock = source.metadata->clock;
      if (clock && source.first_time != 0) start = std::min(start, clock->wall_time_at(source.first_time));
      duration += source.last_time - source.first_time;
    }
    if (start != UINT64_MAX) message_.add_uint64(kStartTime, start);
    message_.add_uint64(kDuration, duration);
  }

  void add_sample_types() {
    for (const Event* event : events_) {
      const bool is_alone = events_.size() == 1;
      const std::uint64_t type =
          string(is_alone && event->counts_time() && event->origin == Event::Origin::recorded ? "cpu" : event->name);
      message_.add_message(kSampleType,
                           numbered_fields({string(is_alone ? "samples" : event->name + "_samples"), string("count")}));
      const std::string period_type = numbered_fields({type, string(event->counts_time() ? "nanoseconds" : "count")});
      message_.add_message(kSampleType, period_type);
      if (event != events_.front()) continue;
      const Cost whole = profile_.cost_where([&](const Profile::Root& root) { return root.event == event; });
      message_.add_uint64(kDefaultType, type);
      message_.add_message(kPeriodType, period_type);
      message_.add_uint64(kPeriod, whole.period / std::max<std::uint64_t>(whole.samples, 1));
    }
    if (events_.empty()) message_.add_message(kSampleType, numbered_fields({string("samples"), string("count")}));
  }

  [[nodiscard]] const Mapping* mapping_of(const Location& location) const {
    for (auto after = mappings_.upper_bound({location.image->id(), location.offset}); after != mappings_.begin();) {
      const Mapping& mapping = (--after)->second;
      if (mapping.image != location.image) break;
      if (location.offset - mapping.offset < mapping.end - mapping.start) return &mapping;
    }
    return nullptr;
  }

  /// pprof takes the first mapping for it. Of several programs, this is the one in most stacks.
  [[nodiscard]] const Mapping* main_program() const {
    std::vector<std::uint64_t> by_place(profile_.places.size());
    const std::vector<Cost> totals = profile_.totals();
    for (std::size_t index = 0; index < totals.size(); ++index) {
      const Profile::Node& node = profile_.nodes[index];
      if (!node.is_root()) by_place[node.item] += totals[index].samples;
    }
    HashMap<const Image*, std::uint64_t> weights;
    for (std::size_t place = 0; place < by_place.size(); ++place)
      weights[profile_.places[place].location->image] += by_place[place];
    const Mapping* best = nullptr;
    for (const auto& [key, mapping] : mappings_) {
      const Image& image = *mapping.image;
      const bool is_program = image.kind() == Image::Kind::file && !image.is_vdso() &&
                              base_name(image.name()).find(".so") == std::string_view::npos;
      const std::uint64_t weight = weights[&image];
      if (is_program && weight > 0 && (best == nullptr || weights[best->image] < weight)) best = &mapping;
    }
    return best;
  }

  std::uint64_t mapping_id(const Mapping& mapping) {
    return 1 + mapping_numbers_.of(&mapping, [&](std::uint64_t number) {
      // The last four say that functions, files, lines and inlines are there, so that pprof does not look for them.
      message_.add_message(kMapping, numbered_fields({number + 1, mapping.start.value, mapping.end.value,
                                                      mapping.offset.value, string(mapping.image->name()),
                                                      string(mapping.image->build_id().hex()), 1, 1, 1, 1}));
    });
  }

  std::uint64_t function_id(const Location& location, const SourceFrame& frame) {
    std::uint64_t& id = function_ids_[key_of(location, frame)];
    if (id != 0) return id;
    const std::uint64_t name = string(frame_label(location, frame));
    const std::uint64_t file = string(frame.position.file);
    // pprof would demangle and shorten a name that equals its system name.
    const std::uint64_t system_name = frame.stored_name == frame.title ? 0 : string(frame.stored_name);
    return id = 1 + functions_.of({name, system_name, file, frame.declaration_line}, [&](std::uint64_t number) {
      message_.add_message(kFunction, numbered_fields({number + 1, name, system_name, file, frame.declaration_line}));
    });
  }

  void add_location(std::uint64_t id, const Profile::Place& place) {
    const Location& location = *place.location;
    const Mapping* mapping = location.image == nullptr ? nullptr : mapping_of(location);
    // An address that nothing is mapped at may be any word of the stack.
    std::string bytes =
        mapping == nullptr
            ? numbered_fields({id, 0, location.image == nullptr ? 0 : location.offset.value})
            : numbered_fields({id, mapping_id(*mapping), mapping->start.value + (location.offset - mapping->offset)});
    for (const SourceFrame& frame : place.resolution->frames) {
      const std::string line =
          numbered_fields({function_id(location, frame), frame.position.line, frame.position.column});
      protozero::pbf_writer(bytes).add_message(4, line);
    }
    message_.add_message(kLocation, bytes);
  }

  void add_code() {
    if (const Mapping* program = main_program()) mapping_id(*program);
    for (std::size_t index = 0; index < profile_.places.size(); ++index)
      add_location(index + 1, profile_.places[index]);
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
    std::vector<std::uint32_t> places;
    std::vector<std::uint64_t> values;
    for (const Profile::Node& node : nodes) {
      if (node.self.samples == 0) continue;
      const Profile::Root& root = profile_.stack_of(node, places);

      for (std::uint32_t& place : places) ++place;
      values.clear();
      for (const Event* event : events_) {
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
  const FirstMappings& mappings_;
  std::vector<const Event*> events_;
  std::string bytes_;
  protozero::pbf_writer message_{bytes_};
  Numbering<std::string> strings_;
  Numbering<const Mapping*> mapping_numbers_;
  Numbering<std::array<std::uint64_t, 4>> functions_;
  HashMap<FrameKey, std::uint64_t> function_ids_;
  std::vector<std::string> labels_;  ///< By root.
};

}  // namespace

void note_first_mapping(const Change& change, FirstMappings& mappings) {
  const Mapping& mapping = change.mapping;
  if (mapping.image != nullptr && (mapping.protection & PROT_EXEC) != 0)
    mappings.try_emplace({mapping.image->id(), mapping.offset}, mapping);
}

std::string pprof_profile(Profile profile, const FirstMappings& mappings, unsigned jobs) {
  forget_dropped_threads(profile);
  profile.canonicalize(jobs);
  return gzipped(PprofWriter(profile, mappings).write(jobs));
}

}  // namespace perfsym::core
