#pragma once

#include "base/output_file.h"
#include "options/input_options.h"
#include "session/collection.h"

namespace perfsym::core {

/// A command's pass over its recordings, with the progress, warnings and hints that go with it.
class Analysis {
 public:
  /// `prints_as_it_goes` says that text goes to standard output meanwhile, which progress must not garble.
  explicit Analysis(const InputOptions& options, bool prints_as_it_goes = false);

  /// That of the present recording.
  Session& session() { return collection_.session(); }
  Collection& collection() { return collection_; }
  void run(SampleSink& sink);
  /// Of all recordings, with their stacks edited.
  Profile aggregate(Aggregator::Detail detail = Aggregator::Detail::thread_names, const SortKeys& keys = {});
  /// The same without the edits.
  Profile aggregate_unedited(Aggregator::Detail detail, const SortKeys& keys = {});
  /// Those that the user has named, in that order, or else the first with samples. Says so if there are others.
  std::vector<const Event*> choose_events(const Profile& profile);
  const Event& choose_event(const Profile& profile);
  /// As `choose_events`, without a word.
  std::vector<const Event*> named_events(const Profile& profile);
  /// For a page: without those that could name what the edits have removed from `profile`.
  std::vector<std::string> shareable_warnings(const Profile& profile);
  /// Ends a text with what the recordings lack, unless it goes to a terminal, where the warnings follow it.
  void note_damage(OutputFile& output) const;

  /// Commits the complete output, unless a file has changed meanwhile. Throws Error for that, and if a recording is
  /// corrupt.
  void finish(OutputFile& output, bool points_to_doctor = true);

 private:
  [[nodiscard]] std::string doctor_hint();

  bool is_strict_;
  Collection collection_;
  std::uint64_t cut_chains_ = 0;
  std::uint64_t skipping_chains_ = 0;
};

/// Prints the first few, or all of them if PERFSYM_ALL_WARNINGS is set.
void print_warnings(const std::vector<std::string>& warnings);

}  // namespace perfsym::core
