#include "session/collection.h"

#include <fmt/format.h>

#include <filesystem>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "query/frame_groups.h"
#include "query/sample_tagger.h"

namespace perfsym::core {

Collection::Collection(SessionOptions options, std::vector<std::string> inputs, StackEdits edits)
    : options_(std::move(options)), inputs_(std::move(inputs)), edits_(std::move(edits)) {
  options_.symbols.lines |= edits_.looks_at_files();
  options_.input = inputs_.front();
  session_ = std::make_unique<Session>(options_);
}

bool Collection::advance() {
  if (present_ + 1 == inputs_.size()) return false;
  warnings_ = warnings();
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

void Collection::run(SampleSink& sink) {
  const Tally tally = run_pipeline(session_->workload(), sink);
  tally_.add(tally);
  if (tally.samples() > 0) return;
  // An empty result must not take the place of an earlier output.
  if (!sink.needs().records && inputs_.size() == 1) session_->check_corruption();
  if (session_->recording().damage().truncation.empty())
    warnings_.push_back(fmt::format("{}: {}", session_->recording().name(), why_no_samples()));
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

HashMap<const Event*, const Event*> Collection::shared_events() {
  HashMap<const Event*, const Event*> shared;
  HashMap<const Event*, const Event*> claims;  // two events of one recording stay apart
  for (const Event* event : session_->samples().events()) {
    const Event& own = event->on_all_cores != nullptr && session_->samples().filter().allows(*event->on_all_cores)
                           ? *event->on_all_cores
                           : *event;
    auto same = std::ranges::find_if(events_, [&](const Event& other) {
      return other.kind() == own.kind() && claims.try_emplace(&other, &own).first->second == &own;
    });
    if (same == events_.end()) {
      same = events_.insert(same, own);
      same->index =
          static_cast<std::uint32_t>(events_.size() - 1 + (own.origin == Event::Origin::timed ? limits::kEvents : 0));
      claims[&*same] = &own;
    }
    shared[event] = &*same;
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
    recordings.push_back({session_->recording().name(), session_->recording().shared_metadata()});
    run(aggregator);
    aggregator.end_pass();
  } while (advance());
  Profile profile = aggregator.finish();
  profile.recordings = std::move(recordings);
  profile.held.push_back(tagger);
  if (inputs_.size() > 1) join_unknown_of_other_builds(profile);
  return profile;
}

std::vector<std::string> Collection::warnings() const {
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
