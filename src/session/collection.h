#pragma once

#include "query/sort_keys.h"
#include "query/stack_edits.h"
#include "session/session.h"

namespace perfsym::core {

/// Reads recordings one after another, with one session at a time, and all that is learned about code shared.
class Collection {
 public:
  /// Opens the first. Throws Error.
  Collection(SessionOptions options, std::vector<std::string> inputs, StackEdits edits);

  Session& session() { return *session_; }
  [[nodiscard]] const StackEdits& edits() const { return edits_; }
  /// Ends the session and opens the next recording. False if there is none. Throws Error.
  bool advance();
  /// Those of every recording from the present one on.
  void observe_changes(const std::function<void(const Change&)>& observer);
  /// For the present recording.
  Tally run(SampleSink& sink);
  /// Makes `aggregate` add the event `states` for each recording that has switches and can be read twice.
  void add_thread_states() { adds_states_ = true; }
  /// Of all recordings, before any edit. Events that count the same are one. The collection must outlive the result.
  Profile aggregate(Aggregator::Detail detail, const SortKeys& keys);

  /// Of all runs so far.
  [[nodiscard]] const Tally& tally() const { return tally_; }
  [[nodiscard]] std::vector<std::string> warnings() const;
  /// What the recordings so far lack.
  [[nodiscard]] std::vector<std::string> damage() const;
  /// As for a session, with the first failure of any.
  void check_corruption(bool is_strict) const;

 private:
  void open(const std::string& input);
  [[nodiscard]] bool has_states();
  HashMap<const Event*, const Event*> shared_events();
  const Event& keep_event(const Event& event, std::size_t number);
  [[nodiscard]] std::string why_no_samples() const;
  [[nodiscard]] std::vector<std::string> warnings_of_files() const;

  SessionOptions options_;
  std::vector<std::string> inputs_;
  StackEdits edits_;
  std::size_t present_ = 0;
  bool adds_states_ = false;
  std::unique_ptr<Session> session_;
  std::function<void(const Change&)> observer_;
  std::deque<Event> events_;
  std::map<std::pair<Event::Kind, std::size_t>, const Event*> by_kind_;  ///< Those of one kind are numbered.
  Tally tally_;
  std::vector<std::string> warnings_;
  std::vector<std::string> damage_;
  std::array<std::exception_ptr, 2> failures_;  ///< Of ended sessions, without and with strictness.
};

}  // namespace perfsym::core
