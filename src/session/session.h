#pragma once

#include "pipeline/pipeline.h"

namespace perfsym::core {

struct SessionOptions {
  std::string input = "perf.data";
  std::shared_ptr<RecordSource> source;  ///< In place of the input, which then only names it.
  SearchOptions search;
  SymbolOptions symbols;
  SampleOptions samples;
  StackOptions stacks;
  unsigned jobs = 0;          ///< 0 follows the CPUs and the size of the recording.
  bool uses_threads = false;  ///< Also outside a pipeline, to inflate.
  bool keeps_copy = false;    ///< Store a stream, so that the recording's files can be read again.
  std::function<void(double)> on_progress;
};

/// Opens a recording or an archive, and owns the stages of one pass over it. Only front ends see it.
class Session {
 public:
  /// `code`, if given, is what the sessions of other recordings have learned; they must have ended. Throws Error.
  explicit Session(SessionOptions options, std::shared_ptr<CodeKnowledge> code = nullptr);

  [[nodiscard]] unsigned jobs() const { return options_.jobs; }
  Recording& recording() { return *recording_; }
  [[nodiscard]] const Metadata& metadata() const { return recording_->metadata(); }
  CodeKnowledge& code() { return *code_; }
  [[nodiscard]] const std::shared_ptr<CodeKnowledge>& shared_code() const { return code_; }
  Symbolizer& symbolizer() { return code_->symbolizer; }
  Machines& machines() { return *machines_; }
  /// It is set up at the first call, with `options` if they are given. Throws Error.
  SampleSource& samples(const SampleOptions* options = nullptr);
  Workload workload() {
    return {samples(), *code_, options_.stacks, options_.jobs - (recording_->has_own_thread() ? 1 : 0),
            options_.on_progress};
  }

  /// What the recording lacks, corruption included, as sentences that start with its name.
  [[nodiscard]] std::vector<std::string> damage() const;
  /// Those about the recording first, then those about other files.
  [[nodiscard]] std::vector<std::string> warnings() const;
  /// Throws Error if the recording was corrupt, or if `is_strict` and it was cut. It is for after all that could be
  /// read has been used.
  void check_corruption(bool is_strict = false) const;

 private:
  SessionOptions options_;
  std::unique_ptr<Recording> recording_;
  std::shared_ptr<CodeKnowledge> code_;
  std::unique_ptr<Machines> machines_;
  std::unique_ptr<SampleSource> samples_;
};

}  // namespace perfsym::core
