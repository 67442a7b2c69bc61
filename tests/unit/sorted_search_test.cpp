#include "base/sorted_search.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

namespace perfsym::core {
namespace {

class SortedSearchOfKeys : public testing::TestWithParam<unsigned> {};

TEST_P(SortedSearchOfKeys, AgreesWithABinarySearch) {
  std::mt19937_64 random(GetParam());
  for (unsigned spread = 0; spread < 64; ++spread) {
    // Clusters, repeats and keys at both ends of the range.
    std::vector<std::uint64_t> keys(GetParam());
    for (std::uint64_t& key : keys) key = random() % 50 == 0 ? random() >> spread : random() >> spread >> random() % 64;
    if (spread % 8 == 0 && !keys.empty()) keys.back() = UINT64_MAX;
    std::ranges::sort(keys);
    const auto key_of = [&](std::size_t index) { return keys.at(index); };
    const SortedSearch search(keys.size(), key_of);
    std::vector<std::uint64_t> addresses{0, UINT64_MAX};
    for (const std::uint64_t key : keys) addresses.insert(addresses.end(), {key - 1, key, key + 1});
    for (const std::uint64_t address : addresses)
      ASSERT_EQ(search.count_up_to(address, key_of), std::ranges::upper_bound(keys, address) - keys.begin());
  }
}

INSTANTIATE_TEST_SUITE_P(Sizes, SortedSearchOfKeys, testing::Values(0U, 1U, 31U, 32U, 1000U));

}  // namespace
}  // namespace perfsym::core
