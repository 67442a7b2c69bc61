#pragma once

#include <array>

#include "samples/job.h"

namespace perfsym::core {

/// Consecutive jobs, and a share of all that they point to.
class Batch {
 public:
  void clear() {
    bytes_ = 0;
    jobs_.clear();
    held_.clear();
    recently_held_.fill(nullptr);
  }
  void start(std::uint64_t number) { number_ = number; }

  /// The usual job. It is made in place, as the replay runs on one thread at a time.
  void add(const Record& record, const ChunkRef& chunk, const ViewRef& view) {
    hold(chunk);
    hold(view);
    bytes_ += record.body.size();
    Job& job = jobs_.emplace_back();
    job.record = record;
    job.view = view.get();
    job.chunk = chunk.get();
  }
  void add(const Parcel& parcel) {
    const Job& job = jobs_.emplace_back(parcel.job);
    if (parcel.chunk != nullptr) hold(*parcel.chunk);
    if (parcel.extra) hold(parcel.extra);
    hold(*parcel.view);
    bytes_ += job.made == nullptr ? job.record.body.size() : job.made->call_chain.size() * sizeof(std::uint64_t);
  }

  /// From 1.
  [[nodiscard]] std::uint64_t number() const { return number_; }
  [[nodiscard]] const std::vector<Job>& jobs() const { return jobs_; }
  [[nodiscard]] bool is_full() const { return jobs_.size() >= kMostJobs || bytes_ >= kMostBytes; }

 private:
  static constexpr std::size_t kMostJobs = 256;
  static constexpr std::size_t kMostBytes = std::size_t{2} << 20U;

  /// Most jobs point to the same few things, and each share costs two atomic operations.
  template <class Shared>
  void hold(const std::shared_ptr<const Shared>& shared) {
    const void*& recent = recently_held_[reinterpret_cast<std::uintptr_t>(shared.get()) * 0x9e3779b97f4a7c15 >> 56U];
    if (std::exchange(recent, shared.get()) != shared.get()) held_.push_back(shared);
  }

  std::uint64_t number_ = 0;
  std::size_t bytes_ = 0;
  std::vector<Job> jobs_;
  std::vector<std::shared_ptr<const void>> held_;
  std::array<const void*, 256> recently_held_{};
};

}  // namespace perfsym::core
