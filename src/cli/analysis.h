#pragma once

#include <optional>

#include "base/output_file.h"
#include "cli/options/input_options.h"
#include "pipeline/pipeline.h"
#include "store/aggregator.h"

namespace perfsym::core {

/// A command's pass over one recording, with the progress, warnings and hints that go with it.
class Analysis {
 public:
  /// `prints_as_it_goes` says that text goes to standard output meanwhile, which progress must not garble.
  explicit Analysis(const InputOptions& options, bool prints_as_it_goes = false);

  Session& session() { return session_; }
  void run(SampleSink& sink);
  Profile aggregate(Aggregator::Detail detail = Aggregator::Detail::thread_names);
  /// The first with samples. Says so if there are others.
  const Event& choose_event(const Profile& profile);
  /// Commits the complete output, unless a file has changed meanwhile. Throws Error for that, and if the recording is
  /// corrupt.
  void finish(OutputFile& output, bool points_to_doctor = true);
  [[nodiscard]] std::vector<std::string> warnings();

 private:
  [[nodiscard]] std::string doctor_hint();

  bool is_strict_;
  Session session_;
  std::optional<Tally> tally_;
  std::uint64_t cut_chains_ = 0;
  std::uint64_t skipping_chains_ = 0;
};

/// Prints the first few, or all of them if PERFSYM_ALL_WARNINGS is set.
void print_warnings(const std::vector<std::string>& warnings);
/// Throws Error if writing there would destroy the input.
void check_output_path(const std::string& output, const std::string& input);

}  // namespace perfsym::core
