#pragma once

#include <atomic>
#include <mutex>
#include <optional>

namespace perfsym::core {

/// A value that the first thread to ask for computes, while the others wait. If that throws, the next one tries.
template <class T>
class Lazy {
 public:
  template <class Compute>
  const T& get(Compute compute) const {
    if (!ready_.load(std::memory_order_acquire)) [[unlikely]] {
      const std::lock_guard lock(mutex_);
      if (!value_) {
        value_.emplace(compute());
        ready_.store(true, std::memory_order_release);
      }
    }
    return *value_;
  }

  /// Null until a `get` has finished.
  [[nodiscard]] const T* peek() const { return ready_.load(std::memory_order_acquire) && value_ ? &*value_ : nullptr; }

 private:
  mutable std::atomic<bool> ready_{false};
  mutable std::mutex mutex_;
  mutable std::optional<T> value_;
};

}  // namespace perfsym::core
