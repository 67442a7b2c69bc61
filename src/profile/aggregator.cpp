#include "profile/aggregator.h"

#include "base/parallel.h"

namespace perfsym::core {

void Aggregator::prepare(unsigned workers, unsigned /*slots*/) { workers_.resize(workers); }

std::uint32_t Aggregator::child_of(Worker& worker, std::uint32_t parent, const Location& location) {
  const auto [child, is_new] =
      worker.children.find_or_add(parent, location.id);
  if (is_new) {
    worker.nodes.push_back({parent, location.id});
    if (location.id >= worker.seen.size()) worker.seen.resize(2 * std::size_t{location.id} + 1);
    if (std::exchange(worker.seen[location.id], &location) == nullptr) worker.fresh.push_back(&location);
  }
  return child;
}

[[gnu::flatten]] void Aggregator::add(Seat seat, const StackedSample& sample) {
  Worker& worker = workers_[seat.worker];
  const Stack& stack = *sample.stack;
  const auto [entry, is_new] =
      worker.trails.try_emplace({sample.event, sample.pid, sample.tid, sample.view->comm.data(), stack.end});
  Trail& trail = entry->second;
  if (is_new) {
    trail.root_node = worker.children.add_root();
    worker.nodes.push_back({.item = static_cast<std::uint32_t>(worker.roots.size())});
    worker.roots.push_back({sample.event, sample.pid, sample.tid, sample.view->comm, stack.end});
  }
  auto frame = stack.frames.rbegin();
  std::size_t shared = 0;
  for (; frame != stack.frames.rend() && shared < trail.steps.size() && trail.steps[shared].first == frame->location;
       ++frame)
    ++shared;
  trail.steps.resize(shared);
  std::uint32_t node = shared == 0 ? trail.root_node : trail.steps.back().second;
  for (; frame != stack.frames.rend(); ++frame) {
    node = child_of(worker, node, *frame->location);
    trail.steps.emplace_back(frame->location, node);
  }
  worker.nodes[node].self += {1, sample.period};
}

/// One worker at a time symbolizes while the others go on. If all did, they would wait for the same file to inflate.
void Aggregator::between_batches(unsigned worker) {
  std::vector<const Location*>& fresh = workers_[worker].fresh;
  std::unique_lock lock(pending_mutex_);
  pending_.insert(pending_.end(), fresh.begin(), fresh.end());
  fresh.clear();
  if (pending_.empty() || std::exchange(is_symbolizing_, true)) return;
  const std::vector<const Location*> taken = std::exchange(pending_, {});
  lock.unlock();
  for (const Location* location : taken) session_.symbolizer().resolve(*location);
  lock.lock();
  is_symbolizing_ = false;
}

Profile Aggregator::finish() {
  std::ranges::sort(pending_, [](const Location* a, const Location* b) { return comes_before(*a, *b); });
  parallel_for(pending_.size(), session_.jobs(),
               [&](std::size_t index) { session_.symbolizer().resolve(*pending_[index]); });
  Profile profile;
  profile.places.resize(session_.code().locations.size());
  std::size_t nodes = 0;
  for (Worker& worker : workers_) {
    worker.children = {};
    nodes += worker.nodes.size();
  }
  profile.nodes.reserve(nodes);
  for (Worker& worker : workers_) {
    for (const Location* location : worker.seen) {
      if (location != nullptr) profile.places[location->id] = {location, &session_.symbolizer().resolve(*location)};
    }
    const auto first_node = static_cast<std::uint32_t>(profile.nodes.size());
    const auto first_root = static_cast<std::uint32_t>(profile.roots.size());
    for (Profile::Node node : worker.nodes) {
      (node.is_root() ? node.item : node.parent) += node.is_root() ? first_root : first_node;
      profile.nodes.push_back(node);
    }
    profile.roots.insert(profile.roots.end(), worker.roots.begin(), worker.roots.end());
    worker = {};
  }
  return profile;
}

}  // namespace perfsym::core
