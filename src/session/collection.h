#pragma once

#include "ingest/aggregator.h"
#include "query/stack_edits.h"
#include "session/session.h"
#include "store/sort_keys.h"

namespace perfsym::core {

/// What a profile must keep, beyond its stacks by the names of their threads.
struct ProfileNeeds {
  Aggregator::Detail detail;
  SortKeys keys;
  bool thread_states = false;  ///< The event `states`, for each recording that has switches and can be read twice.
  bool mappings = false;
};
inline constexpr Aggregator::Detail kEachSample{true, true, true};

/// Reads recordings one after another, with one session at a time, and all that is learned about code shared. In their
/// place it takes databases that were exported.
class Collection {
 public:
  /// Opens the first. `code` is as for a session. Throws Error.
  Collection(SessionOptions options, std::vector<std::string> inputs, StackEdits edits,
             std::shared_ptr<CodeKnowledge> code = nullptr);

  /// That of the present recording. Throws Error for a database.
  Session& session();
  CodeKnowledge& code() { return *code_; }
  [[nodiscard]] unsigned jobs() const { return session_ ? session_->jobs() : 1; }
  [[nodiscard]] const StackEdits& edits() const { return edits_; }
  /// Ends the session and opens the next recording. False if there is none. Throws Error.
  bool advance();

  /// For the present recording.
  Tally run(SampleSink& sink);
  /// Of all recordings; it can be called once. Events that count the same are one.
  Profile& aggregate_unedited(const ProfileNeeds& needs);
  /// The same with its stacks edited.
  Profile& aggregate(const ProfileNeeds& needs = {});
  Profile& profile() { return profile_; }
  /// Notes that only so many of the profile's chosen events are shown.
  void show_events(std::size_t count);

  /// Names the events that are not shown, or is "".
  [[nodiscard]] const std::string& other_events() const { return other_events_; }
  /// Says how many frames are unknown or stacks are cut, if those are many; or is "".
  [[nodiscard]] std::string troubles() const;
  /// For a page: without those that could name what the edits have removed.
  [[nodiscard]] std::vector<std::string> shareable_warnings() const;
  [[nodiscard]] std::vector<std::string> warnings() const;
  /// What the recordings so far lack.
  [[nodiscard]] std::vector<std::string> damage() const;
  /// As for a session, with the first failure of any.
  void check_corruption(bool is_strict) const;

 private:
  void open(const std::string& input);
  void read_recordings(const ProfileNeeds& needs);
  void read_databases(const ProfileNeeds& needs);
  Tally add_states(Aggregator& aggregator, std::uint32_t recording);
  HashMap<const Event*, const Event*> shared_events();
  const Event& keep_event(const Event& event, std::size_t number);
  [[nodiscard]] std::string why_no_samples() const;
  [[nodiscard]] std::vector<std::string> warnings_of_files() const;

  SessionOptions options_;
  std::vector<std::string> inputs_;
  StackEdits edits_;
  std::size_t present_ = 0;
  std::shared_ptr<CodeKnowledge> code_;
  std::unique_ptr<Session> session_;
  Profile profile_;
  std::string other_events_;
  std::uint64_t cut_chains_ = 0;
  std::uint64_t skipping_chains_ = 0;
  std::deque<Event> events_;
  std::map<std::pair<Event::Kind, std::size_t>, const Event*> by_kind_;  ///< Those of one kind are numbered.
  Tally tally_;
  std::vector<std::string> warnings_;
  std::vector<std::string> damage_;
  std::array<std::exception_ptr, 2> failures_;  ///< Of ended sessions, without and with strictness.
};

}  // namespace perfsym::core
