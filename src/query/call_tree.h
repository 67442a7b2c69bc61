#pragma once

#include "store/child_index.h"
#include "store/profile.h"

namespace perfsym::core {

/// The stacks of one event by the names in them, inlined functions included. The first level is the thread's name.
class CallTree {
 public:
  enum class Kind : std::uint8_t {
    user,
    inlined,
    kernel,
    unknown,
    thread,
    cut,
    tail_call,
    running,
    runnable,
    sleeping,
    disk,
    gap
  };
  struct Label {
    std::string_view text;
    Kind kind = Kind::user;
    std::string_view detail;  ///< The binary; for an unknown frame, the reason too.
  };
  struct Node {
    Node(std::uint32_t its_parent, std::uint32_t its_label) : parent(its_parent), label(its_label) {}

    std::uint32_t parent;
    std::uint32_t label;
    std::array<std::uint64_t, 2>
        self{};  ///< For each side. In an annotated tree, the second is the stitched part of the first.
  };
  struct Line {
    friend auto operator<=>(const Line&, const Line&) = default;

    std::uint64_t weight = 0;
    std::string_view file;
    std::uint32_t number = 0;
  };
  enum class Style : std::uint8_t {
    names_only,
    names_and_cuts,  ///< Cut stacks gather under one root.
    compared,        ///< Without threads, whose names would keep the stacks of two programs apart.
    annotated        ///< Labels have kinds and details, nodes have lines, and cut stacks gather under one root.
  };

  static Kind kind_of(const Profile& profile, PlaceId place, const Profile::Frame& frame) {
    const Profile::Definition& definition = profile.definition_of(frame);
    if (definition.name.empty()) return Kind::unknown;
    if (definition.is_inlined) return Kind::inlined;
    if (profile.binaries[definition.binary].is_in_kernel) return Kind::kernel;
    return profile.places[place].is_tail_call ? Kind::tail_call : Kind::user;
  }

  explicit CallTree(Style style) : style_(style) { child_index_.add_root(); }

  /// The stacks of its first chosen event.
  void add(const Profile& profile, Weight weight) {
    add(profile, [&](const Profile::Root& root) { return root.event == profile.chosen_events.front(); }, weight, 0);
  }
  /// `side` is 0, or 1 for the later of two that are compared.
  void add(const Profile& profile, const Profile::RootTest& counts, Weight weight, unsigned side);
  /// Makes the sides add up to these, as near as whole numbers allow.
  void scale_to(std::array<double, 2> wholes);
  /// Call it after the last `add`, before the methods below.
  void sort();

  /// Node 0 is the root, and a node comes after its parent.
  [[nodiscard]] const std::vector<Node>& nodes() const { return nodes_; }
  /// In the order of their texts.
  [[nodiscard]] const std::vector<Label>& labels() const { return labels_; }
  /// In the order of their labels.
  [[nodiscard]] std::span<const std::uint32_t> children(std::uint32_t node) const {
    return std::span(children_).subspan(first_child_[node], first_child_[node + 1] - first_child_[node]);
  }
  /// The line with the most weight, in an annotated tree.
  [[nodiscard]] Line line_of(std::uint32_t node) const { return node < lines_.size() ? lines_[node] : Line(); }
  /// Calls `visit(node, depth)` on each node before its children, in order.
  template <class Visit>
  void walk(Visit visit) const {
    std::vector<std::span<const std::uint32_t>> open{children(0)};
    while (!open.empty()) {
      if (open.back().empty()) {
        open.pop_back();
        continue;
      }
      const std::uint32_t node = open.back().front();
      open.back() = open.back().subspan(1);
      visit(node, open.size() - 1);
      open.push_back(children(node));
    }
  }

 private:
  std::uint32_t label_for(std::string_view text, Kind kind, std::string_view detail);
  /// For each of the profile's frames.
  std::vector<std::uint32_t> labels_of(const Profile& profile);
  std::uint32_t child(std::uint32_t parent, std::uint32_t label);
  std::uint32_t thread_node_for(const Profile::Root& root, bool is_minor_thread);
  std::uint32_t node_for(const Profile::Root& root, bool is_minor_thread);

  Style style_;
  StringPool texts_;
  std::vector<Label> labels_;
  HashMap<std::tuple<const char*, Kind, const char*>, std::uint32_t> label_index_;
  std::vector<Node> nodes_{{0, 0}};
  ChildIndex child_index_;
  HashMap<std::tuple<std::uint32_t, const char*, std::uint32_t>, std::uint64_t> line_weights_;
  std::vector<Line> lines_;
  std::vector<std::uint32_t> first_child_;
  std::vector<std::uint32_t> children_;
};

}  // namespace perfsym::core
