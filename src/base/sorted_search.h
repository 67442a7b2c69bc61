#pragma once

#include <boost/iterator/counting_iterator.hpp>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

namespace perfsym::core {

/// How many of the first `count` indexes pass a test that the lower ones pass and the higher ones fail.
template <class Test>
std::size_t count_leading(std::size_t count, Test passes) {
  using Index = boost::counting_iterator<std::size_t>;
  return *std::partition_point(Index(0), Index(count), passes);
}

/// Searches rising addresses that are stored elsewhere, as `key_of(index)` gives them. A table by their upper bits
/// spares most steps of a binary search, each of which would miss the cache.
class SortedSearch {
 public:
  SortedSearch() = default;

  template <class KeyOf>
  SortedSearch(std::size_t size, KeyOf key_of) : size_(size) {
    constexpr std::size_t kKeysInBucket = 4;
    if (size < 8 * kKeysInBucket || size > UINT32_MAX) return;
    lowest_ = key_of(0);
    shift_ = static_cast<unsigned>(std::bit_width((key_of(size - 1) - lowest_) / (size / kKeysInBucket)));
    for (std::size_t index = 0; index < size; ++index)
      first_in_bucket_.resize(bucket_of(key_of(index)) + 1, static_cast<std::uint32_t>(index));
  }

  /// How many keys are at most `address`.
  template <class KeyOf>
  [[nodiscard]] std::size_t count_up_to(std::uint64_t address, KeyOf key_of) const {
    std::size_t low = 0;
    std::size_t high = size_;
    if (!first_in_bucket_.empty()) {
      if (address < lowest_) return 0;
      const std::uint64_t bucket = bucket_of(address);
      if (bucket >= first_in_bucket_.size()) return size_;
      low = first_in_bucket_[bucket];
      if (bucket + 1 < first_in_bucket_.size()) high = first_in_bucket_[bucket + 1];
    }
    return low + count_leading(high - low, [&](std::size_t index) { return key_of(low + index) <= address; });
  }

 private:
  [[nodiscard]] std::uint64_t bucket_of(std::uint64_t address) const { return (address - lowest_) >> shift_; }

  std::size_t size_ = 0;
  std::uint64_t lowest_ = 0;
  unsigned shift_ = 0;
  std::vector<std::uint32_t> first_in_bucket_;
};

}  // namespace perfsym::core
