#pragma once

#include <deque>

#include "ingest/aggregator.h"
#include "ingest/data_names.h"
#include "ingest/wait_kinds.h"
#include "samples/tracepoints.h"
#include "store/sort_keys.h"

namespace perfsym::core {

/// Tags samples with their values for the facets of some keys. The tags live as long as it does, and their
/// texts are among the symbolizer's.
class SampleTagger : public Tagger {
 public:
  SampleTagger(SortKeys keys, CodeKnowledge& code) : keys_(std::move(keys)), code_(code) {}

  /// Throws Error if none of its events has what a key needs.
  void begin_recording(const Recording& recorded, std::span<const Event* const> events);
  void prepare(std::size_t workers) override { workers_.resize(workers); }
  void add_tags(unsigned worker, const StackedSample& sample,
                std::vector<std::pair<const Tag*, std::uint64_t>>& tags) override;

 private:
  struct TagHash {
    std::size_t operator()(const Tag& tag) const { return boost::hash_value(std::tie(tag.values, tag.penalty)); }
  };
  struct alignas(64) Worker {
    Tag draft;  ///< Its texts are borrowed.
    HashMap<Tag, const Tag*, TagHash> known;
    std::deque<Tag> tags;
    DataNames data_names;
  };

  const Tag* keep_draft(Worker& worker);
  void check_steps(const StackedSample& sample, std::uint64_t step);
  Tag::Value field_of(const StackedSample& sample, std::string_view name);
  std::string_view function_at(const StackedSample& sample, std::uint64_t address);

  SortKeys keys_;
  CodeKnowledge& code_;
  std::deque<Worker> workers_;
  std::optional<Tracepoints> tracepoints_;
  WaitKinds wait_kinds_{code_.symbolizer};
  std::string recording_name_;
  std::mutex steps_mutex_;
  SampleFilter::Interval steps_;  ///< The first and the last that a stretch was cut at.
  std::uint64_t frames_in_steps_ = 0;
  StringPool& texts_ = *code_.symbolizer.texts();
  OnceTable<std::string> labels_;  ///< By location.
};

}  // namespace perfsym::core
