#pragma once

#include "unwind/rule_book.h"

namespace perfsym::core {

/// What a run-time address in one address space stands for.
struct Site {
  const Location* location = nullptr;
  const UnwindRule* rule = nullptr;
  bool is_return_address = false;
};

/// One thread's memory of the addresses that it has looked up, which makes a frame cost one probe.
class SiteCache {
 public:
  SiteCache(LocationTable& locations, RuleBook& rules) : locations_(locations), rules_(rules) {}

  /// A return address is looked up one byte earlier, unless a signal handler returns to it.
  Site find(const AddressSpace& space, bool is_kernel, RuntimeAddress ip, bool is_return_address) {
    const std::uint64_t key = space.version() << 3U | (is_kernel ? 4U : 0U) | (is_return_address ? 2U : 0U);
    Entry& entry = entries_[(ip.value + key * 0x10001) * 0x9e3779b97f4a7c15 >> (64 - kBits)];
    if (entry.ip != ip || (entry.key & ~kStepsBack) != key || entry.location == nullptr) [[unlikely]] {
      const Site site = look_up(space, is_kernel, ip, is_return_address);
      entry = {ip, key | (site.is_return_address ? kStepsBack : 0), site.location, site.rule};
    }
    return {entry.location, entry.rule, (entry.key & kStepsBack) != 0};
  }

  [[nodiscard]] LocationTable& locations() const { return locations_; }

 private:
  struct Entry {
    RuntimeAddress ip;
    std::uint64_t key = 0;
    const Location* location = nullptr;
    const UnwindRule* rule = nullptr;
  };
  static constexpr unsigned kBits = 14;
  static constexpr std::uint64_t kStepsBack = 1;

  Site look_up(const AddressSpace& space, bool is_kernel, RuntimeAddress ip, bool is_return_address);

  LocationTable& locations_;
  RuleBook& rules_;
  std::vector<Entry> entries_{std::size_t{1} << kBits};
};

}  // namespace perfsym::core
