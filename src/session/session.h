#pragma once

#include "base/diagnostics.h"
#include "base/error.h"
#include "base/limits.h"
#include "machine/machines.h"
#include "recording/recording.h"
#include "samples/sample_filter.h"
#include "trace/trace_sampler.h"
#include "unwind/rule_book.h"

namespace perfsym::core {

/// How much of each sample's stack is wanted.
enum class StackDetail : std::uint8_t { none, sampled_address, whole };

struct SessionOptions {
  std::string input = "perf.data";
  SearchOptions search;
  SymbolOptions symbols;
  SampleFilter filter;
  StackDetail stacks = StackDetail::whole;
  std::size_t max_stack = limits::kStackDepth;
  TraceSampling trace{.instruction_period = 100, .call_stacks = true};
  bool off_cpu = false;      ///< Samples of the time between switches take the place of the recorded ones.
  unsigned jobs = 0;         ///< 0 is one for each CPU.
  bool keeps_copy = false;   ///< Store a stream, so that the recording's files can be read again.
  std::string architecture;  ///< For a recording that names none.
  std::function<void(double)> on_progress;
};

/// What is learned about code, with or without a recording.
struct CodeKnowledge {
  CodeKnowledge(SearchOptions search, SymbolOptions symbols, const Metadata& metadata);

  Diagnostics diagnostics;
  FileFinder finder;
  ImageCatalog catalog;
  LocationTable locations;
  RuleBook rules;
  Symbolizer symbolizer;
};

/// One pass over one recording or archive.
class Session {
 public:
  /// Throws Error.
  explicit Session(SessionOptions options);

  [[nodiscard]] const SessionOptions& options() const { return options_; }
  /// For choices that depend on what the recording holds. Only before it is replayed.
  SessionOptions& adjust_options() { return options_; }
  [[nodiscard]] unsigned jobs() const { return jobs_; }
  Recording& recording() { return *recording_; }
  [[nodiscard]] const Metadata& metadata() const { return recording_->metadata(); }
  CodeKnowledge& code() { return *code_; }
  Symbolizer& symbolizer() { return code_->symbolizer; }
  Machines& machines() { return *machines_; }

  /// Those about the recording first, then those about other files.
  [[nodiscard]] std::vector<std::string> warnings() const;
  /// Throws Error if the recording was corrupt, or if `is_strict` and it was cut. It is for after all that could be
  /// read has been used.
  void check_corruption(bool is_strict = false) const;

 private:
  SessionOptions options_;
  unsigned jobs_;
  std::unique_ptr<Recording> recording_;
  std::unique_ptr<CodeKnowledge> code_;
  std::unique_ptr<Machines> machines_;
};

}  // namespace perfsym::core
