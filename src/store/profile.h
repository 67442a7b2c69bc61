#pragma once

#include <set>
#include <variant>

#include "recording/metadata.h"
#include "recording/sample.h"
#include "symbols/symbolizer.h"
#include "unwind/stack.h"

namespace perfsym::core {

enum class Weight : std::uint8_t { samples, period };

struct Cost {
  Cost& operator+=(const Cost& other) {
    samples += other.samples;
    period += other.period;
    return *this;
  }
  [[nodiscard]] std::uint64_t by(Weight weight) const { return weight == Weight::samples ? samples : period; }

  std::uint64_t samples = 0;
  std::uint64_t period = 0;
};

/// What runs in something itself, and what runs in it or below it. Each stack counts once, however often it recurs.
struct Costs {
  Cost self;
  Cost total;
};

/// What keeps samples apart besides their thread and their stack, such as their CPU or a field of their payload.
struct Tag {
  using Value = std::variant<std::monostate, std::int64_t, std::uint64_t, std::string_view>;
  friend bool operator==(const Tag&, const Tag&) = default;

  std::vector<Value> values;
  std::uint64_t penalty = 0;  ///< Of each sample: the latency of its access, or 1 for a mispredicted branch.
};

/// The distinct stacks of some recordings, as trees that grow from the outermost frame. Each worker adds trees of its
/// own, so the same stack can be there twice and the order depends on timing, until `canonicalize`.
struct Profile {
  /// What the stacks of one tree have in common.
  struct Root {
    const Event* event = nullptr;
    std::int32_t pid = 0;
    std::int32_t tid = 0;
    std::string_view comm;
    StackEnd end = StackEnd::complete;
    std::uint32_t recording = 0;  ///< 0 where they are not kept apart.
    const Tag* tag = nullptr;
    ThreadState state = ThreadState::none;
    Cost left_out;            ///< What edits have dropped.
    bool is_dropped = false;  ///< Its samples are such, and are kept only for their times.
  };
  struct Source {
    std::string name;
    std::shared_ptr<const Metadata> metadata;
    std::vector<std::string> damage;  ///< What it lacks, as sentences that start with its name.
    std::uint64_t first_time = 0;     ///< Of the samples that were taken from it.
    std::uint64_t last_time = 0;
  };
  /// A node comes after its parent.
  struct Node {
    static constexpr std::uint32_t kNoParent = UINT32_MAX;
    [[nodiscard]] bool is_root() const { return parent == kNoParent; }

    std::uint32_t parent = kNoParent;
    std::uint32_t item = 0;  ///< An index of `roots` or of `places`.
    Cost self;
  };
  struct Place {
    [[nodiscard]] std::span<const SourceFrame> frames() const {
      return location == nullptr ? std::span<const SourceFrame>() : resolution->frames;
    }

    const Location* location = nullptr;  ///< Null if no stack has this place.
    const Resolution* resolution = nullptr;
    bool is_tail_call = false;
  };
  /// One sample.
  struct TimedSample {
    static constexpr std::uint32_t kNoPlace = UINT32_MAX;

    std::uint64_t time = 0;
    std::uint64_t period = 0;
    std::uint32_t caller = 0;  ///< The node of its stack without the innermost place.
    std::uint32_t place = kNoPlace;
    std::int32_t cpu = -1;
  };
  /// Of the samples of one recording; all 0 if it has none.
  struct Span {
    std::uint64_t first = 0;
    std::uint64_t last = 0;
    std::uint64_t end = 0;  ///< Later than `last` if samples are stretches of time.
  };
  using RootTest = std::function<bool(const Root&)>;
  using StackVisitor = std::function<void(const Root&, std::span<const std::uint32_t> places, const Cost&)>;

  /// That of its recording, or their number.
  [[nodiscard]] std::string name() const;
  /// What makes functions of one title the same in other folders, processes and machines. "" for no image.
  [[nodiscard]] std::string_view binary_of(const Place& place) const {
    return place.location->image == nullptr ? "" : binary_names.at(place.location->image);
  }
  /// Each place leads through three pointers, for which a pass over them would wait.
  void prefetch_places_after(std::size_t index) const {
    if (index + 16 >= places.size()) return;
    prefetch_at(places[index + 16].location);
    prefetch_at(places[index + 16].resolution);
    if (places[index + 8].resolution != nullptr) prefetch_at(places[index + 8].resolution->frames.data());
  }
  /// The names of those that have a place.
  [[nodiscard]] std::set<std::string_view> binaries() const;
  /// That of all recordings.
  [[nodiscard]] std::vector<std::string> damage() const;
  /// Visits each node that has samples, with its places from the innermost.
  void for_each_stack(const StackVisitor& visit) const;
  /// Sets `stack` to the places of a node, from the innermost.
  const Root& stack_of(const Node& leaf, std::vector<std::uint32_t>& stack) const;
  /// Those with samples, in the order of the recording's header.
  [[nodiscard]] std::vector<const Event*> events() const;
  [[nodiscard]] Cost cost_where(const RootTest& counts) const;
  [[nodiscard]] std::vector<std::uint32_t> root_of_each_node() const;
  /// Sets `stack` to the places of a sample, from the innermost.
  const Root& stack_of(const TimedSample& timed, std::vector<std::uint32_t>& stack) const;
  /// For each recording, from the timeline. `root_of_node` is that of `root_of_each_node`.
  [[nodiscard]] std::vector<Span> spans(std::span<const std::uint32_t> root_of_node) const;
  /// For each node, with all below it.
  [[nodiscard]] std::vector<Cost> totals() const;
  /// Merges equal stacks, and sorts them and the places.
  void canonicalize(unsigned jobs = 1);

  std::vector<Source> recordings;
  std::vector<Root> roots;
  std::vector<Node> nodes;
  std::vector<Place> places;
  HashMap<const Image*, std::string_view> binary_names;
  std::vector<std::vector<TimedSample>>
      timeline;  ///< In pieces, in the order of the recording; only if it was asked for.
  std::vector<std::shared_ptr<const void>> held;  ///< What roots and places point to, unless the session owns it.
};

}  // namespace perfsym::core
