#pragma once

#include <atomic>
#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "base/hash_map.h"
#include "unwind/stack.h"

namespace perfsym::core {

/// Continues stacks whose dump was too small with the outer frames of their thread's other samples. A batch with such
/// stacks waits for the few before it, so the result does not depend on the threads that bring them.
class Stitcher {
 public:
  struct Entry {
    std::int32_t tid = -1;  ///< -1 if there is no stack.
    Stack stack;
  };
  /// A stack that can be matched. Most are ruled out by what is said of their stack pointers here, and then need not be
  /// read.
  struct Neighbour {
    Stack* stack;
    std::uint64_t lowest_pointer;
    std::uint64_t highest_pointer;
    std::uint64_t pointer_bits;  ///< A Bloom filter.
  };
  struct BatchStacks {
    std::vector<Entry> entries;
    HashMap<std::int32_t, std::vector<Neighbour>> by_thread;
    std::vector<Neighbour> history;  ///< Of one thread at a time, with those of earlier batches.
  };

  explicit Stitcher(std::size_t max_frames) : max_frames_(max_frames) {}

  /// Batches count from 1. From then on `stacks` must not change.
  void mend(std::uint64_t batch, const std::shared_ptr<BatchStacks>& stacks);
  /// Ends all waiting, when a batch will never come.
  void abandon();
  /// With memory that has been used before, if there is any.
  std::shared_ptr<BatchStacks> fresh_stacks();

 private:
  /// Takes stacks back once the last share in them is gone.
  struct Pool {
    std::mutex mutex;
    std::vector<std::unique_ptr<BatchStacks>> idle;
  };

  /// Waits until they are mended. The oldest comes first.
  std::vector<std::shared_ptr<BatchStacks>> batches_before(std::uint64_t batch);
  void continue_stack(std::span<Neighbour> history, std::size_t position) const;

  std::size_t max_frames_;
  std::shared_ptr<Pool> pool_ = std::make_shared<Pool>();
  std::atomic<bool> has_seen_cut_ = false;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::uint64_t first_unmended_ = 1;
  bool is_abandoned_ = false;
  std::map<std::uint64_t, std::shared_ptr<BatchStacks>> mended_;
};

}  // namespace perfsym::core
