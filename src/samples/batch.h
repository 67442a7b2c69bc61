#pragma once

#include <deque>

#include "trace/trace_sampler.h"

namespace perfsym::core {

/// A sample or another record, with all that is needed to work on it on any thread.
struct Job {
  [[nodiscard]] bool is_sample() const { return made != nullptr || record.type == PERF_RECORD_SAMPLE; }

  Record record;
  const ThreadView* view = nullptr;
  const Chunk* chunk = nullptr;
  const Sample* made = nullptr;    ///< If not null, this is the sample, and there is no record.
  const Event* counted = nullptr;  ///< If not null, the sample counts `period` for this event instead of its own.
  std::uint64_t period = 0;
  Words deferred_chain;
};

/// A job that waits for a later record. It has its own copy of its record, so that it pins no large buffer.
struct HeldJob {
  HeldJob(const Job& original, ViewRef its_view);

  Job job;
  ChunkRef chunk;
  ViewRef view;
};

/// Consecutive jobs, and a share of all that they point to.
class Batch {
 public:
  void clear();
  void start(std::uint64_t number) { number_ = number; }

  void add(const Job& job, const ChunkRef& chunk, const ViewRef& view) {
    hold(chunk);
    hold(view);
    bytes_ += job.record.body.size();
    jobs_.push_back(job);
  }
  /// The usual job. It is made in place, as the replay is the one stage that has a single thread.
  void add(const Record& record, const ChunkRef& chunk, const ViewRef& view) {
    hold(chunk);
    hold(view);
    bytes_ += record.body.size();
    Job& job = jobs_.emplace_back();
    job.record = record;
    job.view = view.get();
    job.chunk = chunk.get();
  }
  void add(const HeldJob& held) { add(held.job, held.chunk, held.view); }
  void add(MadeSample sample);

  template <class Shared>
  void hold(const std::shared_ptr<const Shared>& shared) {
    if (shared->held_by != number_) {
      shared->held_by = number_;
      held_.push_back(shared);
    }
  }

  /// From 1.
  [[nodiscard]] std::uint64_t number() const { return number_; }
  [[nodiscard]] const std::vector<Job>& jobs() const { return jobs_; }
  [[nodiscard]] bool is_full() const { return jobs_.size() >= kMostJobs || bytes_ >= kMostBytes; }

 private:
  static constexpr std::size_t kMostJobs = 256;
  static constexpr std::size_t kMostBytes = std::size_t{2} << 20U;

  std::uint64_t number_ = 0;
  std::size_t bytes_ = 0;
  std::vector<Job> jobs_;
  std::vector<std::shared_ptr<const void>> held_;
  std::deque<MadeSample> made_;
};

}  // namespace perfsym::core
