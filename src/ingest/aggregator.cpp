#include "ingest/aggregator.h"

#include <sys/mman.h>

#include <map>
#include <set>

#include "base/interruption.h"
#include "base/parallel.h"

namespace perfsym::core {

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
    worker.nodes.push_back({NodeId{parent}, frame.location_id});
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
  if (!detail_.threads) pid = tid = 0;
  if (const auto other = pass_.counted_as.find(event); other != pass_.counted_as.end()) event = other->second;
  const std::uint32_t recording = detail_.recordings ? pass_.recording : 0;
  const auto [root, is_new] = worker.root_nodes.try_emplace({{event, pid, tid, name, end, state, tag}, recording});
  if (is_new) {
    root->second = worker.children.add_root();
    worker.nodes.push_back({.item = static_cast<std::uint32_t>(worker.roots.size())});
    worker.roots.push_back(
        {event, tag, {{}, pid, tid, code_->symbolizer.texts()->intern(comm), end, state, recording}});
  }
  last = std::make_unique<LastStack>(LastStack{key, root->second});
  return *last;
}

[[gnu::noinline]] void Aggregator::add_timed_sample(Worker& worker, std::uint64_t batch,
                                                    const Profile::Sample& timed) const {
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
    if (detail_.samples)
      add_timed_sample(worker, worker_slot.batch, {sample.time, period, NodeId{last.root_node}, kNoPlace, sample.cpu});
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
  if (detail_.samples)
    add_timed_sample(worker, worker_slot.batch,
                     {sample.time, period, NodeId{node}, PlaceId{leaf.location_id}, sample.cpu});
}

[[gnu::noinline]] void Aggregator::add_tagged(WorkerSlot worker_slot, const StackedSample& sample) {
  auto& tags = workers_[worker_slot.worker].tags;
  tags.clear();
  pass_.tagger->add_tags(worker_slot.worker, sample, tags);
  for (const auto& [tag, period] : tags) count(worker_slot, sample, tag, period);
}

[[gnu::noinline]] void Aggregator::measure_stack(Worker& worker, const StackedSample& sample) const {
  const Architecture* architecture = architecture_named(pass_.architecture, sample.user_registers.is_32_bit());
  for (unsigned number = 0; architecture != nullptr && number < architecture->sampled_registers.size(); ++number) {
    if (architecture->sampled_registers[number].dwarf_number != static_cast<int>(architecture->stack_pointer)) continue;
    const RuntimeAddress pointer{sample.user_registers.get(number).value_or(0)};
    if (const Mapping* stack = sample.view->user.find(pointer))
      worker.deepest_cut_stack = std::max(worker.deepest_cut_stack, stack->end - pointer);
  }
}

[[gnu::flatten]] void Aggregator::add(WorkerSlot worker_slot, const StackedSample& sample) {
  if (detail_.stack_sizes && sample.stack->end == StackEnd::dump_too_small)
    measure_stack(workers_[worker_slot.worker], sample);
  pass_.tagger == nullptr ? count(worker_slot, sample, nullptr, sample.period) : add_tagged(worker_slot, sample);
}

void Aggregator::finish_batch(unsigned worker) {
  add_leaves(workers_[worker]);
  if (auto& batches = workers_[worker].batches; !batches.empty()) batches.back().second.shrink_to_fit();
  std::vector<const Location*>& fresh = workers_[worker].fresh;
  const std::lock_guard lock(pending_mutex_);
  pending_.insert(pending_.end(), fresh.begin(), fresh.end());
  fresh.clear();
}

void Aggregator::add_places(std::span<const Location* const> locations) {
  for (const Location* location : locations) code_->symbolizer.resolve(*location);
  const std::lock_guard lock(places_mutex_);
  for (const Location* location : locations) place_table_.place_for(*location);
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
  add_places(taken);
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
                    add_places(std::span(pending_).subspan(first, end - first));
                  });
  pending_.clear();
}

void Aggregator::note_mapping(const Mapping& mapping) {
  if (mapping.image != nullptr && (mapping.protection & PROT_EXEC) != 0)
    mappings_.try_emplace({mapping.image->id(), mapping.offset.value},
                          Profile::Mapping{mapping.start.value, mapping.end.value, mapping.offset.value});
}

}  // namespace perfsym::core
