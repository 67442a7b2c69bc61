#pragma once

#include <mutex>
#include <set>
#include <string>
#include <vector>

namespace perfsym::core {

/// Gathers warnings from any thread. Each text is kept once, and their order does not depend on timing.
class Diagnostics {
 public:
  void warn(std::string text) {
    const std::lock_guard lock(mutex_);
    warnings_.insert(std::move(text));
  }

  void warn_all(const std::vector<std::string>& texts) {
    for (const std::string& text : texts) warn(text);
  }

  [[nodiscard]] std::vector<std::string> warnings() const {
    const std::lock_guard lock(mutex_);
    return {warnings_.begin(), warnings_.end()};
  }

 private:
  mutable std::mutex mutex_;
  std::set<std::string> warnings_;
};

}  // namespace perfsym::core
