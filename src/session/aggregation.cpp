#include <fmt/ranges.h>

#include <filesystem>

#include "base/error.h"
#include "ingest/descriptions.h"
#include "ingest/sample_tagger.h"
#include "output/tables/sqlite.h"
#include "query/chain_verdicts.h"
#include "query/edited_profile.h"
#include "query/other_builds.h"
#include "query/profile_tables.h"
#include "samples/scheduler_events.h"
#include "session/collection.h"

namespace perfsym::core {

const Event& Collection::keep_event(const Event& event, std::size_t number) {
  Event& kept = events_.emplace_back(event);
  kept.index =
      static_cast<std::uint32_t>(events_.size() - 1 + (event.origin == Event::Origin::timed ? limits::kEvents : 0));
  return *(by_kind_[{kept.kind(), number}] = &kept);
}

HashMap<const Event*, const Event*> Collection::shared_events() {
  HashMap<const Event*, const Event*> shared;
  HashMap<const Event*, const Event*> claims;
  std::map<Event::Kind, std::size_t> claimed;  // two events of one recording stay apart
  for (const Event* event : session_->samples().events()) {
    const Event& own = event->on_all_cores != nullptr && session_->samples().filter().allows(*event->on_all_cores)
                           ? *event->on_all_cores
                           : *event;
    const Event*& same = claims[&own];
    if (same == nullptr) {
      const std::size_t number = claimed[own.kind()]++;
      const auto known = by_kind_.find({own.kind(), number});
      same = known != by_kind_.end() ? known->second : &keep_event(own, number);
    }
    shared[event] = same;
  }
  return shared;
}

Tally Collection::add_states(Aggregator& aggregator, std::uint32_t recording) {
  std::error_code ignored;
  const bool has_states = options_.samples.timing != Timing::none;
  if ((has_states && !SchedulerEvents(session_->metadata()).has(SchedulerEvents::Role::waking)) ||
      options_.input == "-" || std::filesystem::is_other(options_.input, ignored) ||
      !session_->metadata().has_switch_records())
    return {};
  SampleOptions states{.filter = options_.samples.filter, .timing = has_states ? Timing::wakers : Timing::states};
  states.filter.dsos = states.filter.symbols = {};
  states.filter.states = {};
  if (states.filter.has_relative_times() && !session_->recording().files().stream)
    session_->recording().find_sample_times(options_.search.access);
  session_->samples(&states);
  aggregator.begin_pass({recording, shared_events()});
  Tally tally = run_pipeline(session_->workload(), aggregator);
  aggregator.end_pass();
  open(inputs_[present_]);
  return tally;
}

void Collection::read_recordings(const ProfileNeeds& needs) {
  Aggregator::Detail detail = needs.detail;
  detail.threads |= needs.keys.needs_threads();
  detail.recordings |= needs.keys.needs_recordings();
  Aggregator aggregator(code_, detail);
  SampleTagger tagger(needs.keys, *code_);
  std::vector<Profile::Recording> recordings;
  do {
    const auto number = static_cast<std::uint32_t>(recordings.size());
    Tally tally = needs.thread_states ? add_states(aggregator, number) : Tally();
    if (needs.mappings)
      session_->machines().changes().observe([&](const Change& change) { aggregator.note_mapping(change.mapping); });
    std::vector<const Event*> events = session_->samples().events();
    std::erase_if(events, [&](const Event* event) { return !session_->samples().filter().allows(*event); });
    if (needs.keys.needs_tags()) tagger.begin_recording(session_->recording(), events);
    aggregator.begin_pass({number, inputs_.size() > 1 ? shared_events() : HashMap<const Event*, const Event*>(),
                           needs.keys.needs_tags() ? &tagger : nullptr, session_->metadata().architecture});
    tally.add(run(aggregator));
    Profile::Recording& described = recordings.emplace_back(description_of(session_->recording()));
    described.damage = session_->damage();
    std::tie(described.first_time, described.last_time, described.end_time) =
        std::tuple(tally.first_time(), tally.last_time(), tally.end_time());
    aggregator.end_pass();
  } while (advance());

  std::vector<const Event*> events = session_->samples().events();
  profile_ = aggregator.profile(events);
  profile_.recordings = std::move(recordings);
  const SampleFilter& filter = session_->samples().filter();
  for (std::size_t rank = 0; rank < std::max<std::size_t>(filter.events.size(), 1); ++rank) {
    const auto found = std::ranges::find(events, rank, [&](const Event* event) { return filter.rank_of(*event); });
    if (found != events.end()) profile_.chosen_events.push_back(static_cast<EventId>(found - events.begin()));
  }
  if (inputs_.size() > 1) join_unknown_of_other_builds(profile_);
}

void Collection::read_databases(const ProfileNeeds& needs) {
  SampleFilter filter = options_.samples.filter;
  const std::string wanted = std::exchange(filter.event, {});
  if (filter.looks_at_origin() || filter.looks_at_code() || needs.keys.needs_tags() ||
      options_.samples.timing != Timing::none)
    throw Error(
        inputs_.front() +
        ": a database takes no filter but --event, and has no keys or waits beyond its own; use SQL, or the recording");
  for (const std::string& input : inputs_) try {
      add_stored_tables(profile_, read_sqlite(input), input, inputs_.size() > 1);
    } catch (const CorruptInput& error) {
      throw CorruptInput(fmt::format("{}: {}", input, error.what()));
    }
  for (const EventId event : profile_.events.ids()) {
    if (profile_.chosen_events.empty() && (wanted.empty() || profile_.events[event].name == wanted))
      profile_.chosen_events.push_back(event);
  }
  if (profile_.chosen_events.empty())
    throw Error(fmt::format("{}: it has no samples{}{}", inputs_.front(), wanted.empty() ? "" : " of ", wanted));
  code_->diagnostics.warn_all(profile_.damage());
}

Profile& Collection::aggregate_unedited(const ProfileNeeds& needs) {
  session_ ? read_recordings(needs) : read_databases(needs);
  const ChainVerdicts chains(profile_);
  for (const NodeId node : profile_.nodes.ids()) {
    if (chains.empty()) break;
    const std::uint64_t samples = profile_.nodes[node].self.samples;
    const ChainVerdict verdict = samples == 0 ? ChainVerdict() : chains.of(node);
    if (verdict.is_cut || verdict.skips_after != nullptr) (verdict.is_cut ? cut_chains_ : skipping_chains_) += samples;
  }
  return profile_;
}

Profile& Collection::aggregate(const ProfileNeeds& needs) {
  code_->diagnostics.warn_all(edit_stacks(aggregate_unedited(needs), edits_));
  if (!edits_.empty() && !profile_.roots.empty() &&
      std::ranges::none_of(profile_.nodes, [](const Profile::Node& node) { return node.self.samples > 0; }))
    code_->diagnostics.warn(profile_.name() + ": no stack passes the transforms");
  return profile_;
}

void Collection::show_events(std::size_t count) {
  const auto shown = std::span(profile_.chosen_events).first(std::min(count, profile_.chosen_events.size()));
  std::array<std::vector<std::string_view>, 2> names;
  for (const EventId event : profile_.sampled_events())
    names[std::ranges::count(shown, event) == 0 ? 1 : 0].push_back(profile_.events[event].name);
  if (!names[1].empty())
    other_events_ = fmt::format("{}: showing {}; --event NAME chooses another: {}", profile_.name(),
                                fmt::join(names[0], ", "), fmt::join(names[1], ", "));
}

}  // namespace perfsym::core
