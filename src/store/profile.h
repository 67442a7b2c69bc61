#pragma once

#include "recording/event.h"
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

/// The distinct stacks of a recording, as trees that grow from the outermost frame. Each worker adds trees of its own,
/// so the same stack can be there twice and the order depends on timing, until `canonicalize`.
struct Profile {
  /// What the stacks of one tree have in common.
  struct Root {
    const Event* event = nullptr;
    std::int32_t pid = 0;
    std::int32_t tid = 0;
    std::string_view comm;
    StackEnd end = StackEnd::complete;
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
    const Location* location = nullptr;  ///< Null if no stack has this place.
    const Resolution* resolution = nullptr;
  };
  /// One sample.
  struct Moment {
    static constexpr std::uint32_t kNoPlace = UINT32_MAX;

    std::uint64_t time = 0;
    std::uint64_t period = 0;
    std::uint32_t caller = 0;  ///< The node of its stack without the innermost place.
    std::uint32_t place = kNoPlace;
  };
  using StackVisitor = std::function<void(const Root&, std::span<const std::uint32_t> places, const Cost&)>;

  /// Visits each node that has samples, with its places from the innermost.
  void for_each_stack(const StackVisitor& visit) const;
  /// Sets `stack` to the places of a node, from the innermost.
  const Root& stack_of(const Node& leaf, std::vector<std::uint32_t>& stack) const;
  /// Those with samples, in the order of the recording's header.
  [[nodiscard]] std::vector<const Event*> events() const;
  [[nodiscard]] Cost cost_where(const std::function<bool(const Root&)>& counts) const;
  [[nodiscard]] Cost cost_of(const Event* event) const {
    return cost_where([event](const Root& root) { return root.event == event; });
  }
  /// Merges equal stacks, and sorts them and the places.
  void canonicalize();

  std::vector<Root> roots;
  std::vector<Node> nodes;
  std::vector<Place> places;
  std::vector<std::vector<Moment>> timeline;  ///< In pieces, in the order of the recording; only if it was asked for.
};

}  // namespace perfsym::core
