#pragma once

#include <boost/unordered/unordered_flat_set.hpp>

#include <deque>
#include <mutex>
#include <string>
#include <string_view>

namespace perfsym::core {

/// Keeps one copy of each text for as long as it lives, so equal texts have equal `data()`. Each ends in a NUL.
class StringPool {
 public:
  std::string_view intern(std::string_view text) {
    const std::lock_guard lock(mutex_);
    if (const auto found = index_.find(text); found != index_.end()) return *found;
    return *index_.insert(texts_.emplace_back(text)).first;
  }

 private:
  std::mutex mutex_;
  std::deque<std::string> texts_;
  boost::unordered_flat_set<std::string_view> index_;
};

}  // namespace perfsym::core
