#include "query/ranking.h"

#include <map>

#include "query/call_tree.h"

namespace perfsym::core {
namespace {

/// Gives each frame and each thread its share, and credits each share at most once for a stack.
class Ledger {
 public:
  Ledger(const Profile& profile, const FunctionTitles& titles, Grouping grouping, bool ignores_binaries)
      : profile_(profile),
        grouping_(grouping),
        ignores_binaries_(ignores_binaries),
        titles_(titles),
        by_place_(profile.places.size()) {}

  std::uint32_t share_for(Share share) {
    const auto [entry, is_new] = by_key_.try_emplace(
        {share.shown_name(), share.binary, share.file, share.line, share.pid, share.tid}, ranking.shares.size());
    if (is_new) {
      ranking.shares.push_back(std::move(share));
      credited_in_.push_back(0);
    } else {
      ranking.shares[entry->second].is_only_inlined &= share.is_only_inlined;
    }
    return entry->second;
  }

  /// Fills `shares` with those of the stack's frames, from the innermost.
  void begin_stack(std::span<const std::uint32_t> places, const Cost& cost, std::vector<std::uint32_t>& shares) {
    ++stack_;
    ranking.whole += cost;
    shares.clear();
    for (const std::uint32_t place : places) {
      std::vector<std::uint32_t>& known = by_place_[place];
      for (std::size_t frame = known.size(); frame < profile_.places[place].resolution->frames.size(); ++frame)
        known.push_back(share_for(profile_.places[place], frame));
      shares.insert(shares.end(), known.begin(), known.end());
    }
  }

  void credit(std::uint32_t share, const Cost& cost, bool is_self) {
    if (is_self) ranking.shares[share].self += cost;
    if (std::exchange(credited_in_[share], stack_) != stack_) ranking.shares[share].total += cost;
  }

  Ranking ranking;

 private:
  using Key = std::tuple<std::string, std::string_view, std::string_view, std::uint32_t, std::optional<std::int32_t>,
                         std::optional<std::int32_t>>;

  /// Most places are in a function that has been seen, which spares comparing its texts.
  std::uint32_t share_for(const Profile::Place& place, std::size_t depth) {
    if (grouping_ != Grouping::function) return share_for(share_of(place, depth));
    const auto [entry, is_new] =
        by_function_.try_emplace({FunctionTitles::key_of(place, depth), place.resolution->frames[depth].is_inlined});
    if (is_new) entry->second = share_for(share_of(place, depth));
    return entry->second;
  }

  [[nodiscard]] Share share_of(const Profile::Place& place, std::size_t index) const {
    const SourceFrame& frame = place.resolution->frames[index];
    const std::string_view binary =
        place.location->image == nullptr || ignores_binaries_ ? "" : place.location->image->name();
    if (grouping_ == Grouping::binary) return {.binary = binary, .is_only_inlined = false};
    if (grouping_ == Grouping::file)
      return {
          .binary = frame.position.file.empty() ? binary : "", .file = frame.position.file, .is_only_inlined = false};
    Share share{.name = frame_label(*place.location, frame), .binary = binary, .is_only_inlined = frame.is_inlined};
    share.title = titles_.of(place, index);
    if (frame.name.empty() && !frame.stored_name.empty())
      share.title = std::exchange(share.name, frame_label(*place.location, {}));
    if (grouping_ == Grouping::line) {
      share.file = frame.position.file;
      share.line = frame.position.line;
    }
    return share;
  }

  const Profile& profile_;
  Grouping grouping_;
  bool ignores_binaries_;
  const FunctionTitles& titles_;
  HashMap<std::pair<FunctionTitles::Key, bool>, std::uint32_t> by_function_;
  std::map<Key, std::uint32_t> by_key_;
  std::vector<std::vector<std::uint32_t>> by_place_;
  std::vector<std::uint64_t> credited_in_;
  std::uint64_t stack_ = 0;
};

Ranking rank_tasks(const Profile& profile, const Event* event, bool is_by_thread) {
  // A task may have several names in turn. It goes by that of most of its samples, and a process by its leader's.
  std::map<std::pair<std::int32_t, std::int32_t>, std::map<std::pair<bool, std::string_view>, Cost>> tasks;
  profile.for_each_stack([&](const Profile::Root& root, std::span<const std::uint32_t> /*places*/, const Cost& cost) {
    if (root.event == event) tasks[{root.pid, is_by_thread ? root.tid : 0}][{root.pid == root.tid, root.comm}] += cost;
  });
  Ranking ranking;
  for (const auto& [task, names] : tasks) {
    const auto best = std::ranges::max_element(
        names, {}, [](const auto& name) { return std::pair(name.first.first, name.second.samples); });
    Share share{.name = std::string(best->first.second), .pid = task.first, .is_only_inlined = false};
    if (is_by_thread) share.tid = task.second;
    for (const auto& [name, cost] : names) share.self += cost;
    ranking.whole += share.total = share.self;
    ranking.shares.push_back(std::move(share));
  }
  return ranking;
}

}  // namespace

Ranking rank(const Profile& profile, const FunctionTitles& titles, const Event* event, Grouping grouping,
             bool ignores_binaries) {
  if (is_by_task(grouping)) return rank_tasks(profile, event, grouping == Grouping::thread);
  Ledger ledger(profile, titles, grouping, ignores_binaries);
  std::vector<std::uint32_t> shares;
  profile.for_each_stack([&](const Profile::Root& root, std::span<const std::uint32_t> places, const Cost& cost) {
    if (root.event != event) return;
    ledger.begin_stack(places, cost, shares);
    if (shares.empty()) shares.push_back(ledger.share_for({.name = "[no stack]", .is_only_inlined = false}));
    for (std::size_t depth = 0; depth < shares.size(); ++depth) ledger.credit(shares[depth], cost, depth == 0);
  });
  return std::move(ledger.ranking);
}

Ranking rank_neighbours(const Profile& profile, const FunctionTitles& titles, const Event* event,
                        std::string_view function, Relation relation) {
  Ledger ledger(profile, titles, Grouping::function, false);
  const bool wants_callers = relation == Relation::callers;
  const std::uint32_t nobody =
      ledger.share_for({.name = wants_callers ? "[no caller]" : "[self]", .is_only_inlined = false});
  std::vector<std::uint32_t> shares;
  profile.for_each_stack([&](const Profile::Root& root, std::span<const std::uint32_t> places, const Cost& cost) {
    if (root.event != event) return;
    ledger.begin_stack(places, cost, shares);
    for (std::size_t depth = 0; depth < shares.size(); ++depth) {
      const Share& share = ledger.ranking.shares[shares[depth]];
      if (share.name != function && share.title != function) continue;
      if (wants_callers) {
        ledger.credit(depth + 1 < shares.size() ? shares[depth + 1] : nobody, cost, depth == 0);
      } else {
        ledger.credit(depth > 0 ? shares[depth - 1] : nobody, cost, depth <= 1);
      }
    }
  });
  std::erase_if(ledger.ranking.shares, [](const Share& share) { return share.total.samples == 0; });
  return std::move(ledger.ranking);
}

}  // namespace perfsym::core
