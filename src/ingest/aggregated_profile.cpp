#include "base/parallel.h"
#include "ingest/aggregator.h"
#include "ingest/code_reader.h"
#include "ingest/descriptions.h"

namespace perfsym::core {

void Aggregator::add_roots(Profile& profile, std::vector<const Event*>& events) const {
  // One event that was opened on several kinds of core is one event. Alone, each keeps its own name.
  std::map<const Event*, std::set<const Event*>> members;
  for (const Worker& worker : workers_) {
    for (const Root& root : worker.roots) members[root.event->on_all_cores].insert(root.event);
  }
  HashMap<const Event*, const Event*> counted_as;
  std::map<std::uint32_t, const Event*> sampled;
  for (const auto& [joined, some] : members) {
    for (const Event* event : some) {
      const Event* counted = counted_as[event] = joined != nullptr && some.size() > 1 ? joined : event;
      sampled[counted->index] = counted;
    }
  }
  const std::vector<const Event*> others = std::exchange(events, {});
  HashMap<const Event*, EventId> ids;
  const auto add_event = [&](const Event* event) {
    if (!ids.try_emplace(event, profile.events.next_id()).second) return;
    profile.events.add(description_of(*events.emplace_back(event)));
  };
  for (const auto& [index, event] : sampled) add_event(event);
  std::ranges::for_each(others, add_event);

  for (const Worker& worker : workers_) {
    for (const auto& [event, tag, rest] : worker.roots) {
      Profile::Root& root = profile.roots.emplace_back(rest);
      root.event = ids[counted_as[event]];
      if (tag != nullptr) root.tag = *tag;
    }
  }
}

void Aggregator::finish_places(bool has_chains) {
  for (const PlaceId place : tables_.places.ids()) {
    if (has_chains)
      tables_.places[place].frame_pointer = frame_pointer_at(*place_table_.locations[place], code_->rules);
  }
  place_table_.identify_functions(true, pass_.recording > 0);
  for (const BinaryId id : tables_.binaries.ids()) {
    Profile::Binary& binary = tables_.binaries[id];
    if (const Image* image = place_table_.images[id]) describe_binary(*image, code_->symbolizer, binary);
    binary.mappings.clear();
    for (auto entry = mappings_.lower_bound({binary.rank, 0});
         entry != mappings_.end() && entry->first.first == binary.rank; ++entry)
      binary.mappings.push_back(entry->second);
  }
}

Profile Aggregator::profile(std::vector<const Event*>& events, bool goes_on) {
  end_pass();

  Profile profile;
  add_roots(profile, events);
  for (const Worker& worker : workers_) {
    for (const std::uint32_t id : worker.tail_calls) tables_.places[place_table_.place_of(id)].is_tail_call = true;
  }
  const bool has_chains = std::ranges::count(profile.roots, StackEnd::recorded, &Profile::Root::end) > 0;
  run_side_by_side(static_cast<unsigned>(workers_.size()),
                   {[&] { add_stacks(profile, goes_on); }, [&] { finish_places(has_chains); }});
  static_cast<CodeTables&>(profile) = goes_on ? CodeTables(tables_) : std::move(tables_);
  profile.reader = make_code_reader(code_, place_table_.images);
  return profile;
}

void Aggregator::add_stacks(Profile& profile, bool goes_on) {
  std::size_t nodes = 0;
  for (Worker& worker : workers_) {
    if (!goes_on) worker.children = {};
    nodes += worker.nodes.size() + worker.leaves.size();
  }
  profile.nodes.reserve(nodes);
  std::uint32_t first_root = 0;
  for (Worker& worker : workers_) {
    const std::uint32_t first_node = index_of(profile.nodes.next_id());
    const auto moved = [&](NodeId node) { return NodeId{first_node + index_of(node)}; };
    const auto add_node = [&](const Profile::Node& node) __attribute__((flatten)) {
      profile.nodes.push_back(
          node.is_root() ? Profile::Node{kNoNode, first_root + node.item, node.self}
                         : Profile::Node{moved(node.parent), index_of(place_table_.place_of(node.item)), node.self});
    };
    std::ranges::for_each(worker.nodes, add_node);
    worker.leaves.for_each(add_node);
    first_root += static_cast<std::uint32_t>(worker.roots.size());
    for (auto& [batch, samples] : worker.batches) {
      profile.timeline.resize(std::max<std::size_t>(profile.timeline.size(), batch + 1));
      for (Profile::Sample& sample : profile.timeline[batch] = goes_on ? samples : std::move(samples)) {
        sample.caller = moved(sample.caller);
        if (sample.place != kNoPlace) sample.place = place_table_.place_of(index_of(sample.place));
      }
    }
    profile.deepest_cut_stack = std::max(profile.deepest_cut_stack, worker.deepest_cut_stack);
    if (!goes_on) worker = {};
  }
}

}  // namespace perfsym::core
