#include "query/ranking.h"

#include <map>

namespace perfsym::core {
namespace {

/// A task may have several names in turn. It goes by that of most of its samples, and a process by its leader's.
class TaskNames {
 public:
  explicit TaskNames(bool is_by_thread) : is_by_thread_(is_by_thread) {}

  void add(const Profile::Root& root, const Cost& cost) {
    names_[task_of(root)][{root.pid == root.tid, root.comm}] += cost.samples;
  }
  [[nodiscard]] std::string_view of(const Profile::Root& root) const {
    const auto claim = [](const auto& name) { return std::pair(name.first.first, name.second); };
    return std::ranges::max_element(names_.at(task_of(root)), {}, claim)->first.second;
  }

 private:
  using Task = std::tuple<std::uint32_t, std::int32_t, std::int32_t>;
  [[nodiscard]] Task task_of(const Profile::Root& root) const {
    return {root.recording, root.pid, is_by_thread_ ? root.tid : 0};
  }

  bool is_by_thread_;
  std::map<Task, std::map<std::pair<bool, std::string_view>, std::uint64_t>> names_;
};

/// Adds up one tree after another, in time that follows their nodes and not the depth of their stacks.
class Ledger {
 public:
  Ledger(const Profile& profile, const FrameGroups& groups, const SortKeys& keys, const Columns& columns)
      : profile_(profile),
        groups_(groups),
        facets_(keys.facets()),
        columns_(columns),
        looks_at_frames_(keys.looks_at_frames()),
        splits_columns_(keys.has(SortKey::Kind::event)),
        totals_(profile.totals()),
        first_child_(profile.nodes.size()),
        next_sibling_(profile.nodes.size()),
        accounts_(groups.all().size()) {
    if (keys.needs_threads()) task_names_.emplace(keys.has(SortKey::Kind::thread));
    for (const NodeId index : profile.nodes.ids()) {
      const Profile::Node& node = profile.nodes[index];
      if (!node.is_root()) next_sibling_[index] = std::exchange(first_child_[node.parent], index);
      if (node.is_root() && task_names_) task_names_->add(profile.roots[node.root()], totals_[index]);
    }
    comm_is_own_ = keys.has(SortKey::Kind::comm);
  }

  void add_tree(NodeId top) {
    const Profile::Root& root = profile_.roots[profile_.nodes[top].root()];
    const std::size_t column = columns_.of_root[profile_.nodes[top].root()];
    if (column == columns_.wholes.size()) return;
    const std::size_t own_column = splits_columns_ ? column : 0;
    const Cost own = looks_at_frames_ ? profile_.nodes[top].self : totals_[top];
    if (!own.empty()) account(looks_at_frames_ ? FrameGroups::without_frames(root.end) : GroupId()).costs = {own, own};
    if (looks_at_frames_) walk(top);

    const std::vector<Tag::Value> values = values_of(root);
    const std::uint32_t context = contexts_.try_emplace({values, own_column}, contexts_.size()).first->second;
    for (const GroupId group : std::exchange(touched_, {})) {
      const auto [known, is_new] = shares_.try_emplace({context, group}, shares.size());
      if (is_new)
        shares.push_back({looks_at_frames_ ? groups_.all()[group] : FrameGroup(), values,
                          std::vector<Costs>(splits_columns_ ? 1 : columns_.wholes.size()), own_column});
      Share& share = shares[known->second];
      const Costs costs = std::exchange(accounts_[group], {}).costs;
      share.columns[column - own_column].self += costs.self;
      share.columns[column - own_column].total += costs.total;
      if (column == 0) share.penalty += root.tag.penalty * costs.self.samples;
    }
  }

  std::vector<Share> shares;

 private:
  struct Account {
    Costs costs;
    std::uint32_t open = 0;  ///< How often the group is on the way to the present node.
  };

  Account& account(GroupId group) {
    if (accounts_[group].costs.total.empty()) touched_.push_back(group);
    return accounts_[group];
  }

  void enter(NodeId index) {
    const std::span<const GroupId> frames = groups_.of(profile_.nodes[index].place());
    for (const GroupId group : frames) {
      if (accounts_[group].open++ == 0 && !totals_[index].empty()) account(group).costs.total += totals_[index];
    }
    accounts_[frames.front()].costs.self += profile_.nodes[index].self;
  }

  /// Node 0 is a root, so it can stand for no child and no sibling.
  void walk(NodeId top) {
    for (NodeId index = first_child_[top]; index != NodeId();) {
      enter(index);
      NodeId next = first_child_[index];
      for (; next == NodeId() && index != top; index = profile_.nodes[index].parent) {
        for (const GroupId group : groups_.of(profile_.nodes[index].place())) --accounts_[group].open;
        next = next_sibling_[index];
      }
      index = next;
    }
  }

  [[nodiscard]] std::vector<Tag::Value> values_of(const Profile::Root& root) const {
    std::vector<Tag::Value> values;
    std::size_t tagged = 0;
    for (const Facet& facet : facets_) {
      if (SortKey{facet.kind}.is_tagged()) {
        values.push_back(root.tag.values[tagged++]);
      } else if (facet.name == "pid" || facet.name == "tid") {
        values.emplace_back(std::int64_t{facet.name == "pid" ? root.pid : root.tid});
      } else if (facet.name == "state") {
        values.push_back(root.state == ThreadState::none ? Tag::Value() : name_of(root.state));
      } else if (facet.name == "comm") {
        values.emplace_back(comm_is_own_ || !task_names_ ? root.comm : task_names_->of(root));
      } else {
        const Profile::Recording& source = profile_.recordings[root.recording];
        values.emplace_back(std::string_view(facet.name == "host" ? source.host : source.name));
      }
    }
    return values;
  }

  const Profile& profile_;
  const FrameGroups& groups_;
  std::vector<Facet> facets_;
  const Columns& columns_;
  bool looks_at_frames_;
  bool splits_columns_;
  bool comm_is_own_ = false;
  std::optional<TaskNames> task_names_;
  Rows<NodeId, Cost> totals_;
  Rows<NodeId, NodeId> first_child_;
  Rows<NodeId, NodeId> next_sibling_;
  Rows<GroupId, Account> accounts_;
  std::vector<GroupId> touched_;
  HashMap<std::pair<std::vector<Tag::Value>, std::size_t>, std::uint32_t> contexts_;
  HashMap<std::pair<std::uint32_t, GroupId>, std::size_t> shares_;
};

}  // namespace

Columns::Columns(const Profile& profile, std::vector<EventId> events, bool are_recordings) {
  Rows<EventId, std::size_t> of_event(profile.events.size(), events.size());
  for (const EventId event : events) {
    of_event[event] = wholes.size();
    wholes.push_back({profile.events[event]});
  }
  const Rows<RootId, Cost> kept = profile.root_costs();
  for (const RootId id : profile.roots.ids()) {
    const Profile::Root& root = profile.roots[id];
    std::size_t column = of_event[root.event];
    if (are_recordings) column = events[root.recording] == root.event ? root.recording : events.size();
    of_root.add(column);
    if (column == events.size()) continue;
    (wholes[column].all += kept[id]) += root.left_out;
    wholes[column].left_out += root.left_out;
    if (root.end == StackEnd::stitched) (wholes[column].stitched += kept[id]) += root.left_out;
  }
}

std::vector<Share> rank(const Profile& profile, const FrameGroups& groups, const SortKeys& keys,
                        const Columns& columns) {
  Ledger ledger(profile, groups, keys, columns);
  for (const NodeId node : profile.nodes.ids()) {
    if (profile.nodes[node].is_root()) ledger.add_tree(node);
  }
  return std::move(ledger.shares);
}

void sort_shares(std::vector<Share>& shares, const SortKeys& keys, Weight weight, bool goes_by_total) {
  const std::vector<Facet> facets = keys.facets();
  const auto time =
      static_cast<std::size_t>(std::ranges::find(facets, SortKey::Kind::time, &Facet::kind) - facets.begin());
  std::ranges::sort(shares, {}, [&](const Share& share) {
    const std::uint64_t self = share.columns.front().self.by(weight);
    const std::uint64_t total = share.columns.front().total.by(weight);
    const FrameGroup& code = share.code;
    return std::tuple_cat(
        std::tuple(share.column, time < facets.size() ? std::get<std::uint64_t>(share.values[time]) : 0,
                   ~(goes_by_total ? total : self), ~total, ~self),
        std::tie(code.title, code.binary, code.file, code.line, share.values));
  });
}

}  // namespace perfsym::core
