#pragma once

#include <array>

#include "samples/job.h"

namespace perfsym::core {

/// Consecutive jobs, and a share of all that they point to.
class Batch {
 public:
  void clear() {
    bytes_ = 0;
    std::fill_n(jobs_.begin(), std::exchange(count_, 0), Job());
    held_.clear();
    recently_held_.fill(nullptr);
  }
  void start(std::uint64_t number) { number_ = number; }

  /// The usual job. The replay runs on one thread at a time, so `clear` has set its other fields.
  void add(const Record& record, const ChunkRef& chunk, const ViewRef& view) {
    hold(chunk);
    hold(view);
    bytes_ += record.body.size();
    Job& job = next_job();
    job.record = record;
    job.view = view.get();
    job.chunk = chunk.get();
  }
  void add(const PendingSample& pending) {
    const Job& job = next_job() = pending.job;
    if (pending.chunk != nullptr) hold(*pending.chunk);
    if (pending.extra) hold(pending.extra);
    hold(*pending.view);
    bytes_ += job.made == nullptr ? job.record.body.size() : job.made->call_chain.size() * sizeof(std::uint64_t);
  }

  /// From 1.
  [[nodiscard]] std::uint64_t number() const { return number_; }
  [[nodiscard]] std::span<const Job> jobs() const { return {jobs_.data(), count_}; }
  [[nodiscard]] bool is_full() const { return count_ >= kMostJobs || bytes_ >= kMostBytes; }

 private:
  static constexpr std::size_t kMostJobs = 256;
  static constexpr std::size_t kMostBytes = std::size_t{2} << 20U;

  Job& next_job() {
    if (jobs_.begin() + static_cast<std::ptrdiff_t>(count_) == jobs_.end()) [[unlikely]] {
      jobs_.resize(count_ + kMostJobs);
    }
    return jobs_[count_++];
  }
  /// Most jobs point to the same few things, and each share costs two atomic operations.
  template <class Shared>
  void hold(const std::shared_ptr<const Shared>& shared) {
    const void*& recent = recently_held_[reinterpret_cast<std::uintptr_t>(shared.get()) * 0x9e3779b97f4a7c15 >> 56U];
    if (std::exchange(recent, shared.get()) != shared.get()) held_.push_back(shared);
  }

  std::uint64_t number_ = 0;
  std::size_t bytes_ = 0;
  std::size_t count_ = 0;
  std::vector<Job> jobs_;
  std::vector<std::shared_ptr<const void>> held_;
  std::array<const void*, 256> recently_held_{};
};

}  // namespace perfsym::core
