#include "session/collection.h"

#include <fmt/format.h>

#include <filesystem>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "query/frame_groups.h"
#include "query/sample_tagger.h"
#include "store/function_identity.h"

namespace perfsym::core {

Collection::Collection(SessionOptions options, std::vector<std::string> inputs, StackEdits edits)
    : options_(std::move(options)), inputs_(std::move(inputs)), edits_(std::move(edits)) {
  options_.symbols.lines |= edits_.looks_at_files();
  options_.input = inputs_.front();
  options_.samples.filter.forget_matches();
  session_ = std::make_unique<Session>(options_);
}

bool Collection::advance() {
  if (present_ + 1 == inputs_.size()) return false;
  warnings_ = warnings_of_files();
  damage_ = damage();
  for (const bool is_strict : {false, true}) {
    try {
      check_corruption(is_strict);
    } catch (const Error&) {
      failures_[is_strict ? 1 : 0] = std::current_exception();
    }
  }
  open(inputs_[++present_]);
  return true;
}

void Collection::open(const std::string& input) {
  const std::shared_ptr<CodeKnowledge> code = std::exchange(session_, nullptr)->shared_code();
  options_.input = input;
  session_ = std::make_unique<Session>(options_, code);
  if (observer_) observe_changes(observer_);
}

bool Collection::has_states() {
  std::error_code ignored;
  return adds_states_ && options_.samples.timing == Timing::none && options_.input != "-" &&
         !std::filesystem::is_other(options_.input, ignored) && session_->metadata().has_switch_records();
}

void Collection::observe_changes(const std::function<void(const Change&)>& observer) {
  session_->machines().changes().observe(observer_ = observer);
}

Tally Collection::run(SampleSink& sink) {
  Tally tally = run_pipeline(session_->workload(), sink);
  tally_.add(tally);
  if (tally.samples() > 0) return tally;
  // An empty result must not take the place of an earlier output.
  if (!sink.needs().records && inputs_.size() == 1) session_->check_corruption();
  if (session_->recording().damage().truncation.empty())
    warnings_.push_back(fmt::format("{}: {}", session_->recording().name(), why_no_samples()));
  return tally;
}

std::string Collection::why_no_samples() const {
  const SampleFilter& filter = session_->samples().filter();
  const auto [first, last] = session_->samples().span();
  if (filter.looks_at_time() && first <= last) {
    return fmt::format("no sample passes the filters; it spans --time {},{}, which is +0,+{}", seconds(first),
                       seconds(last), seconds(last - first));
  }
  return filter.looks_at_origin() || filter.looks_at_code() ? "no sample passes the filters" : "it has no samples";
}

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

Profile Collection::aggregate(Aggregator::Detail detail, const SortKeys& keys) {
  Aggregator aggregator(session_->code(), std::max(detail, keys.needed_detail()));
  const auto tagger = keys.needs_tags() ? std::make_shared<SampleTagger>(keys, session_->code()) : nullptr;
  std::vector<Profile::Source> recordings;
  do {
    if (has_states()) {
      SampleOptions states{.filter = options_.samples.filter, .timing = Timing::states};
      states.filter.dsos = states.filter.symbols = {};
      if (states.filter.has_relative_times() && !session_->recording().files().stream)
        session_->recording().find_sample_times(options_.search.access);
      session_->samples(&states);
      aggregator.begin_pass({static_cast<std::uint32_t>(recordings.size()), shared_events()});
      run_pipeline(session_->workload(), aggregator);
      aggregator.end_pass();
      open(inputs_[present_]);
    }
    std::vector<const Event*> events = session_->samples().events();
    std::erase_if(events, [&](const Event* event) { return !session_->samples().filter().allows(*event); });
    if (tagger) tagger->begin_recording(session_->recording(), events);
    aggregator.begin_pass({static_cast<std::uint32_t>(recordings.size()),
                           inputs_.size() > 1 ? shared_events() : HashMap<const Event*, const Event*>(), tagger.get()});
    const Tally tally = run(aggregator);
    recordings.push_back({session_->recording().name(), session_->recording().shared_metadata(), session_->damage(),
                          tally.first_time(), tally.last_time()});
    aggregator.end_pass();
  } while (advance());
  Profile profile = aggregator.finish();
  profile.recordings = std::move(recordings);
  profile.held.push_back(tagger);
  identify_functions(profile, session_->symbolizer());
  if (inputs_.size() > 1) join_unknown_of_other_builds(profile);
  return profile;
}

std::vector<std::string> Collection::damage() const {
  std::vector<std::string> lines = damage_;
  std::ranges::copy(session_->damage(), std::back_inserter(lines));
  return lines;
}

std::vector<std::string> Collection::warnings() const {
  std::vector<std::string> lines = warnings_of_files();
  if (tally_.samples() > 0) std::ranges::copy(options_.samples.filter.unmatched(), std::back_inserter(lines));
  return lines;
}

std::vector<std::string> Collection::warnings_of_files() const {
  std::vector<std::string> lines = warnings_;
  const std::set<std::string_view> known(warnings_.begin(), warnings_.end());
  std::ranges::copy_if(session_->warnings(), std::back_inserter(lines),
                       [&](const std::string& line) { return !known.contains(line); });
  return lines;
}

void Collection::check_corruption(bool is_strict) const {
  if (const std::exception_ptr& failure = failures_[is_strict ? 1 : 0]) std::rethrow_exception(failure);
  session_->check_corruption(is_strict);
}

}  // namespace perfsym::core
