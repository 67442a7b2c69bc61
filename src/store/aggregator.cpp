#include "store/aggregator.h"

#include <map>
#include <set>

#include "base/interruption.h"
#include "base/parallel.h"

namespace perfsym::core {
namespace {

/// One event that was opened on several kinds of core is one event. Alone, each keeps its own name.
void join_core_kinds(std::span<Profile::Root> roots) {
  std::map<const Event*, std::set<const Event*>> members;
  for (const Profile::Root& root : roots) {
    if (root.event->on_all_cores != nullptr) members[root.event->on_all_cores].insert(root.event);
  }
  for (Profile::Root& root : roots) {
    if (members[root.event->on_all_cores].size() > 1) root.event = root.event->on_all_cores;
  }
}

}  // namespace

void Aggregator::prepare(unsigned workers, unsigned /*slots*/) {
  // Each recording has its own number of jobs.
  workers_.resize(std::max<std::size_t>(workers_.size(), workers));
  if (pass_.tagger != nullptr) pass_.tagger->prepare(workers_.size());
}

void Aggregator::note_location(Worker& worker, const Location* location, std::uint32_t id) {
  if (id >= worker.seen.size()) worker.seen.resize(id + id / 4 + 1);
  if (std::exchange(worker.seen[id], location) == nullptr) worker.fresh.push_back(location);
}

std::uint32_t Aggregator::child_of(Worker& worker, std::uint32_t parent, const StackFrame& frame) {
  const auto [child, is_new] = worker.children.find_or_add(parent, frame.location_id);
  if (is_new) {
    worker.nodes.push_back({parent, frame.location_id});
    note_location(worker, frame.location, frame.location_id);
    if (frame.found_by == FoundBy::tail_call) worker.tail_calls.push_back(frame.location_id);
  }
  return child;
}

[[gnu::flatten]] void Aggregator::add_leaves(Worker& worker) {
  for (const Leaf& leaf : worker.new_leaves) {
    if (worker.leaves.add_sample(leaf.parent, leaf.location_id, leaf.period))
      note_location(worker, leaf.location, leaf.location_id);
  }
  worker.new_leaves.clear();
}

[[gnu::noinline]] Aggregator::LastStack& Aggregator::find_last_stack(Worker& worker, const RootKey& key,
                                                                     std::string_view comm) const {
  // Threads come and go, and these only save time.
  constexpr std::size_t kMostRemembered = 8192;
  if (worker.last_stacks.size() >= kMostRemembered) {
    worker.last_stacks.clear();
    worker.recent = {};
  }
  std::unique_ptr<LastStack>& last = worker.last_stacks[key];
  if (last) return *last;
  auto [event, pid, tid, name, end, state, tag] = key;
  if (is_one_of(detail_, Detail::thread_names, Detail::recordings)) pid = tid = 0;
  if (const auto other = pass_.counted_as.find(event); other != pass_.counted_as.end()) event = other->second;
  const std::uint32_t recording = detail_ == Detail::thread_names ? 0 : pass_.recording;
  const auto [root, is_new] = worker.root_nodes.try_emplace({{event, pid, tid, name, end, state, tag}, recording});
  if (is_new) {
    root->second = worker.children.add_root();
    worker.nodes.push_back({.item = static_cast<std::uint32_t>(worker.roots.size())});
    worker.roots.push_back({event, pid, tid, comm, end, recording, tag, state});
  }
  last = std::make_unique<LastStack>(LastStack{key, root->second});
  return *last;
}

[[gnu::noinline]] void Aggregator::add_timed_sample(Worker& worker, std::uint64_t batch,
                                                    const Profile::TimedSample& timed) const {
  batch += earlier_batches_;
  if (worker.batches.empty() || worker.batches.back().first != batch) worker.batches.push_back({batch, {}});
  worker.batches.back().second.push_back(timed);
}

void Aggregator::count(WorkerSlot worker_slot, const StackedSample& sample, const Tag* tag, std::uint64_t period) {
  Worker& worker = workers_[worker_slot.worker];
  const Stack& stack = *sample.stack;
  const RootKey key{sample.event, sample.pid, sample.tid, sample.view->comm.data(), stack.end, sample.state, tag};
  LastStack*& recent =
      worker.recent[(static_cast<std::uint32_t>(sample.tid) + 11 * static_cast<unsigned>(sample.state)) %
                    worker.recent.size()];
  if (recent == nullptr || recent->key != key) recent = &find_last_stack(worker, key, sample.view->comm);
  LastStack& last = *recent;
  if (stack.frames.empty()) {
    worker.nodes[last.root_node].self += {1, period};
    if (detail_ == Detail::samples)
      add_timed_sample(worker, worker_slot.batch,
                       {sample.time, period, last.root_node, Profile::TimedSample::kNoPlace, sample.cpu});
    return;
  }
  const std::size_t callers = stack.frames.size() - 1;
  if (last.steps.size() < callers) last.steps.resize(callers);
  std::uint32_t node = last.root_node;
  std::size_t depth = 0;
  for (const std::size_t known = std::min(callers, last.length);
       depth < known && last.steps[depth].first == stack.frames[callers - depth].location_id; ++depth)
    node = last.steps[depth].second;
  if (depth < callers) last.length = callers;
  for (; depth < callers; ++depth) {
    node = child_of(worker, node, stack.frames[callers - depth]);
    last.steps[depth] = {stack.frames[callers - depth].location_id, node};
  }
  Leaf& leaf = worker.new_leaves.emplace_back();
  leaf.parent = node;
  leaf.location_id = stack.frames.front().location_id;
  leaf.location = stack.frames.front().location;
  leaf.period = period;
  worker.leaves.prefetch(node, leaf.location_id);
  if (detail_ == Detail::samples)
    add_timed_sample(worker, worker_slot.batch, {sample.time, period, node, leaf.location_id, sample.cpu});
}

[[gnu::noinline]] void Aggregator::add_tagged(WorkerSlot worker_slot, const StackedSample& sample) {
  auto& tags = workers_[worker_slot.worker].tags;
  tags.clear();
  pass_.tagger->add_tags(worker_slot.worker, sample, tags);
  for (const auto& [tag, period] : tags) count(worker_slot, sample, tag, period);
}

[[gnu::flatten]] void Aggregator::add(WorkerSlot worker_slot, const StackedSample& sample) {
  pass_.tagger == nullptr ? count(worker_slot, sample, nullptr, sample.period) : add_tagged(worker_slot, sample);
}

void Aggregator::finish_batch(unsigned worker) {
  add_leaves(workers_[worker]);
  std::vector<const Location*>& fresh = workers_[worker].fresh;
  const std::lock_guard lock(pending_mutex_);
  pending_.insert(pending_.end(), fresh.begin(), fresh.end());
  fresh.clear();
}

/// One worker at a time symbolizes while the others go on. If all did, they would wait for the same file to inflate.
void Aggregator::look_up_names() {
  std::unique_lock lock(pending_mutex_);
  if (pending_.empty() || std::exchange(is_symbolizing_, true)) return;
  // What is left when a file has taken long is shared out at the end.
  constexpr std::size_t kMostAtOnce = 256;
  const auto first = pending_.end() - static_cast<std::ptrdiff_t>(std::min(pending_.size(), kMostAtOnce));
  const std::vector<const Location*> taken(first, pending_.end());
  pending_.erase(first, pending_.end());
  lock.unlock();
  for (const Location* location : taken) code_.symbolizer.resolve(*location);
  lock.lock();
  is_symbolizing_ = false;
}

void Aggregator::begin_pass(Pass pass) {
  pass_ = std::move(pass);
  for (Worker& worker : workers_) {
    worker.last_stacks.clear();
    worker.recent = {};
    if (!worker.batches.empty()) earlier_batches_ = std::max(earlier_batches_, worker.batches.back().first);
  }
}

void Aggregator::end_pass() {
  std::ranges::sort(pending_, [](const Location* a, const Location* b) { return comes_before(*a, *b); });
  // Neighbours lie in one unit of debug information, which a second thread would wait for.
  constexpr std::size_t kInPiece = 128;
  parallel_pieces(pending_.size(), kInPiece, static_cast<unsigned>(workers_.size()),
                  [&](std::size_t first, std::size_t end) {
                    check_interruption();
                    for (std::size_t index = first; index < end; ++index) code_.symbolizer.resolve(*pending_[index]);
                  });
  pending_.clear();
}

Profile Aggregator::finish() {
  end_pass();
  Profile profile;
  profile.places.resize(code_.locations.size());
  std::size_t nodes = 0;
  for (Worker& worker : workers_) {
    worker.children = {};
    nodes += worker.nodes.size() + worker.leaves.size();
  }
  profile.nodes.reserve(nodes);
  for (Worker& worker : workers_) {
    for (std::uint32_t id = 0; id < worker.seen.size(); ++id) {
      if (const Location* location = worker.seen[id])
        profile.places[id] = {location, &code_.symbolizer.resolve(*location, id), profile.places[id].is_tail_call};
    }
    for (const std::uint32_t id : worker.tail_calls) profile.places[id].is_tail_call = true;
    const auto first_node = static_cast<std::uint32_t>(profile.nodes.size());
    const auto first_root = static_cast<std::uint32_t>(profile.roots.size());
    for (Profile::Node node : worker.nodes) {
      (node.is_root() ? node.item : node.parent) += node.is_root() ? first_root : first_node;
      profile.nodes.push_back(node);
    }
    worker.leaves.for_each(
        [&](const Profile::Node& leaf) { profile.nodes.push_back({first_node + leaf.parent, leaf.item, leaf.self}); });
    profile.roots.insert(profile.roots.end(), worker.roots.begin(), worker.roots.end());
    for (auto& [batch, timed_samples] : worker.batches) {
      for (Profile::TimedSample& timed : timed_samples) timed.caller += first_node;
      profile.timeline.resize(std::max<std::size_t>(profile.timeline.size(), batch + 1));
      profile.timeline[batch] = std::move(timed_samples);
    }
    worker = {};
  }
  join_core_kinds(profile.roots);
  return profile;
}

}  // namespace perfsym::core
