#pragma once

#include <tuple>
#include <variant>

#include "base/stack_end.h"
#include "base/thread_state.h"
#include "store/code_reader.h"

namespace perfsym::core {

enum class EventId : std::uint32_t {};
enum class RootId : std::uint32_t {};
enum class NodeId : std::uint32_t {};
inline constexpr NodeId kNoNode{UINT32_MAX};

enum class Weight : std::uint8_t { samples, period };

struct Cost {
  [[nodiscard]] bool empty() const { return samples == 0 && period == 0; }
  Cost& operator+=(const Cost& other) {
    samples += other.samples;
    period += other.period;
    return *this;
  }
  [[nodiscard]] std::uint64_t by(Weight weight) const { return weight == Weight::samples ? samples : period; }

  std::uint64_t samples = 0;
  std::uint64_t period = 0;
};

/// 0 if `whole` is.
inline double percent_of(std::uint64_t part, std::uint64_t whole) {
  return whole == 0 ? 0 : 100.0 * static_cast<double>(part) / static_cast<double>(whole);
}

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

/// The distinct stacks of some recordings, as trees that grow from the outermost frame. It owns all that it holds. Each
/// worker adds trees of its own, so a stack can be there twice and the order depends on timing, until `canonicalize`.
struct Profile : CodeTables {
  struct Event {
    /// The events of two recordings count the same if this is equal.
    [[nodiscard]] auto kind() const { return std::tie(bare_name, excludes_user, excludes_kernel); }

    std::string name;
    std::string bare_name;  ///< "cpu-clock" for "cpu-clock:u".
    bool counts_time = false;
    bool is_timed = false;        ///< Its samples are measured stretches of time.
    bool is_only_states = false;  ///< It is only there to draw what threads did.
    bool excludes_user = false;
    bool excludes_kernel = false;
    bool has_kernel_chains = false;  ///< Its stacks that end as `recorded` were found by frame pointers.
    bool has_registers = false;
    std::uint64_t rate = 0;  ///< In a second; 0 if it has a period.
    std::uint64_t period = 0;
    std::uint32_t dump_size = 0;
    std::string_view call_graphs;  ///< How they were recorded, for people.
  };
  struct Recording {
    std::string name;
    std::vector<std::string> damage;  ///< What it lacks, as sentences that start with its name.
    std::string host;
    std::string kernel;
    std::string architecture;
    std::string processor;
    std::string command;
    std::vector<Event> events;                ///< As it has them.
    std::optional<std::uint64_t> wall_clock;  ///< What to add to its times for those since 1970.
    std::uint64_t start = UINT64_MAX;         ///< By its header.
    std::uint64_t first_time = 0;             ///< Of the samples that were taken from it.
    std::uint64_t last_time = 0;
    std::uint64_t end_time = 0;  ///< Later than that if samples are stretches of time.
    bool is_incomplete = false;
    std::uint64_t lost_records = 0;
    std::uint64_t trace_gaps = 0;
  };
  /// What the stacks of one tree have in common.
  struct Root {
    EventId event{};
    std::int32_t pid = 0;
    std::int32_t tid = 0;
    std::string_view comm;
    StackEnd end = StackEnd::complete;
    ThreadState state = ThreadState::none;
    std::uint32_t recording = 0;  ///< 0 where they are not kept apart.
    Tag tag;
    Cost left_out;            ///< What edits have dropped.
    bool is_dropped = false;  ///< Its samples are such, and are kept only for their times.
  };
  /// A node comes after its parent.
  struct Node {
    [[nodiscard]] bool is_root() const { return parent == kNoNode; }
    [[nodiscard]] RootId root() const { return RootId{item}; }
    [[nodiscard]] PlaceId place() const { return PlaceId{item}; }

    NodeId parent = kNoNode;
    std::uint32_t item = 0;
    Cost self;
  };
  struct Sample {
    std::uint64_t time = 0;
    std::uint64_t period = 0;
    NodeId caller{};  ///< Its stack without the innermost place.
    PlaceId place = kNoPlace;
    std::int32_t cpu = -1;
  };
  using RootTest = std::function<bool(const Root&)>;
  using StackVisitor = std::function<void(const Root&, std::span<const PlaceId> stack, const Cost&)>;

  /// That of its recording, or their number.
  [[nodiscard]] std::string name() const;
  /// That of all recordings.
  [[nodiscard]] std::vector<std::string> damage() const;
  /// Visits each node that has samples. Stacks start at the innermost place.
  void for_each_stack(const StackVisitor& visit) const;
  const Root& stack_of(const Node& leaf, std::vector<PlaceId>& stack) const;
  const Root& stack_of(const Sample& sample, std::vector<PlaceId>& stack) const;
  [[nodiscard]] std::vector<EventId> sampled_events() const;
  [[nodiscard]] Rows<NodeId, RootId> root_of_each_node() const;
  /// With all below it.
  [[nodiscard]] Rows<NodeId, Cost> totals() const;
  [[nodiscard]] Rows<RootId, Cost> root_costs() const;
  /// A stack counts as often as it has a place.
  [[nodiscard]] Rows<PlaceId, Costs> place_costs() const;
  /// Call it after edits, so that no output shows what they have removed.
  void drop_unused_places();
  /// Merges equal stacks, and sorts them and the places.
  void canonicalize(unsigned jobs = 1);

  std::vector<Recording> recordings;
  Rows<EventId, Event> events;
  std::vector<EventId> chosen_events;  ///< Those that the user has named, or else the first with samples.
  Rows<RootId, Root> roots;
  Rows<NodeId, Node> nodes;
  std::vector<std::vector<Sample>> timeline;  ///< In pieces, in the order of the recording; only if asked for.
  std::uint64_t deepest_cut_stack = 0;        ///< The bytes that a dump would have needed; only if asked for.
  std::shared_ptr<CodeReader> reader;         ///< Null if it was not made from files.
};

}  // namespace perfsym::core
