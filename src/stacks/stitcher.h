#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>

#include "stacks/stack_builder.h"

namespace perfsym::core {

/// Continues stacks whose dump was too small with the outer frames of their thread's other samples. It takes batches in
/// the order of the recording, so the result does not depend on the threads that bring them.
class Stitcher {
 public:
  struct Entry {
    std::int32_t tid = -1;  ///< -1 if there is no stack.
    Stack stack;
  };
  /// The stacks of one batch.
  using Entries = std::vector<Entry>;

  explicit Stitcher(std::size_t max_frames) : max_frames_(max_frames) {}

  /// Waits for all earlier batches, which count from 1. From then on `entries` must not change.
  void mend(std::uint64_t batch, const std::shared_ptr<Entries>& entries);
  /// Ends all waiting, when a batch will never come.
  void abandon();
  /// With memory that has been used before, if there is any.
  std::shared_ptr<Entries> fresh_entries();

 private:
  /// A thread's stacks in the batches that are remembered.
  using History = std::deque<const Stack*>;

  void continue_stack(Stack& stack, const History& history, std::size_t position) const;

  /// Takes entries back once the last share in them is gone.
  struct Pool {
    std::mutex mutex;
    std::vector<std::unique_ptr<Entries>> idle;
  };

  std::size_t max_frames_;
  std::shared_ptr<Pool> pool_ = std::make_shared<Pool>();
  std::mutex mutex_;
  std::condition_variable turn_changed_;
  std::uint64_t turn_ = 1;
  bool is_abandoned_ = false;
  std::deque<std::shared_ptr<Entries>> remembered_;
  HashMap<std::int32_t, History> histories_;
};

}  // namespace perfsym::core
