#pragma once

#include <fmt/format.h>

#include <atomic>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace perfsym::core {

/// The values that the user has listed for a filter, and which of them were met. Copies note that together, on any
/// thread.
template <class Value>
class Choices {
 public:
  void insert(Value value) { is_met_[std::move(value)] = std::make_shared<std::atomic<bool>>(); }
  [[nodiscard]] bool empty() const { return is_met_.empty(); }

  template <class Other>
  [[nodiscard]] bool contains(const Other& value) const {
    const auto found = is_met_.find(value);
    if (found == is_met_.end()) return false;
    if (!found->second->load(std::memory_order_relaxed)) *found->second = true;
    return true;
  }

  /// No value allows all.
  template <class Other>
  [[nodiscard]] bool allows(const Other& value) const {
    return empty() || contains(value);
  }

  /// Parts this copy from the others.
  void forget_matches() {
    for (auto& [value, is_met] : is_met_) is_met = std::make_shared<std::atomic<bool>>();
  }

  void add_warnings(std::string_view option, std::vector<std::string>& warnings) const {
    for (const auto& [value, is_met] : is_met_) {
      if (!*is_met) warnings.push_back(fmt::format("{} {} matches no sample", option, value));
    }
  }

  [[nodiscard]] std::vector<Value> values() const {
    std::vector<Value> all;
    for (const auto& [value, is_met] : is_met_) all.push_back(value);
    return all;
  }

 private:
  std::map<Value, std::shared_ptr<std::atomic<bool>>, std::less<>> is_met_;
};

}  // namespace perfsym::core
