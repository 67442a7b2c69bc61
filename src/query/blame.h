#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <vector>

namespace perfsym::core {

/// Charges waits to what the threads that ended them were doing meanwhile. Stacks go by the caller's own numbers.
class Blame {
 public:
  struct Stretch {
    std::uint64_t start = 0;
    std::uint64_t end = 0;
    std::uint32_t stack = 0;
    std::int32_t waker = 0;  ///< Of a wait that another thread of the program has ended; else 0.
  };

  /// Each thread's in the order of time.
  void add_sample(std::int32_t tid, std::uint64_t time, std::uint64_t period, std::uint32_t stack) {
    threads_[tid].samples.push_back({time, time + period, stack});
  }
  void add_wait(std::int32_t tid, const Stretch& wait);
  /// For the last wait that was added.
  void set_waker(std::int32_t waker) {
    if (last_ != nullptr) last_->waker = waker;
  }

  /// Whether the thread did next to nothing but wait, while another worked. After the last is added.
  [[nodiscard]] bool is_idle(std::int32_t tid);
  /// Whether one wait took most of its life. Semaphores serve as locks too, and those are taken again and again.
  [[nodiscard]] bool is_parked(std::int32_t tid) const;
  /// The waiting that each stack has caused, of the waits at the stacks that `counts`.
  [[nodiscard]] std::vector<std::uint64_t> caused(std::size_t stacks,
                                                  const std::function<bool(std::uint32_t)>& counts) const;

 private:
  struct Thread {
    [[nodiscard]] std::uint64_t busy() const;

    std::deque<Stretch> samples;
    std::deque<Stretch> waits;
    std::uint64_t first = UINT64_MAX;
    std::uint64_t last = 0;
    std::uint64_t waited = 0;
  };

  void charge(const Stretch& wait, unsigned depth, std::vector<std::uint64_t>& caused) const;

  std::map<std::int32_t, Thread> threads_;
  Stretch* last_ = nullptr;
  std::uint64_t busiest_ = 0;
};

}  // namespace perfsym::core
