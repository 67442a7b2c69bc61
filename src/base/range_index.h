#pragma once

#include <algorithm>
#include <cstdint>
#include <queue>
#include <vector>

#include "base/sorted_search.h"

namespace perfsym::core {

/// Finds the range that holds an address, among ranges that may nest or overlap.
template <class Value>
class RangeIndex {
 public:
  struct Range {
    std::uint64_t start;
    std::uint64_t end;
    Value value;
  };

  RangeIndex() = default;

  /// Where ranges overlap, `outranks(a, b)` says whether `a` wins.
  template <class Outranks>
  RangeIndex(std::vector<Range> ranges, Outranks outranks) {
    std::erase_if(ranges, [](const Range& range) { return range.start >= range.end; });
    const auto by_start = [](const Range& a, const Range& b) { return a.start < b.start; };
    if (!std::is_sorted(ranges.begin(), ranges.end(), by_start))
      std::stable_sort(ranges.begin(), ranges.end(), by_start);
    const auto overlap = [](const Range& a, const Range& b) { return a.end > b.start; };
    if (std::adjacent_find(ranges.begin(), ranges.end(), overlap) == ranges.end()) {
      pieces_ = std::move(ranges);
    } else {
      flatten(ranges, outranks);
    }
    search_ = SortedSearch(pieces_.size(), [&](std::size_t index) { return pieces_[index].start; });
  }

  /// The innermost of nested ranges wins, and the first given of equal ones.
  explicit RangeIndex(std::vector<Range> ranges)
      : RangeIndex(std::move(ranges), [](const Range& a, const Range& b) {
          return a.start != b.start ? a.start > b.start : a.end < b.end;
        }) {}

  [[nodiscard]] const Value* find(std::uint64_t address) const {
    const std::size_t count = search_.count_up_to(address, [&](std::size_t index) { return pieces_[index].start; });
    return count > 0 && address < pieces_[count - 1].end ? &pieces_[count - 1].value : nullptr;
  }

  /// Sorted and disjoint.
  [[nodiscard]] const std::vector<Range>& pieces() const { return pieces_; }

 private:
  template <class Outranks>
  void flatten(const std::vector<Range>& ranges, Outranks outranks) {
    const auto loses = [&](const Range* a, const Range* b) { return outranks(*b, *a) || (!outranks(*a, *b) && b < a); };
    std::priority_queue<const Range*, std::vector<const Range*>, decltype(loses)> open(loses);
    pieces_.reserve(ranges.size());
    std::uint64_t at = 0;
    for (auto next = ranges.begin(); next != ranges.end() || !open.empty();) {
      if (open.empty()) at = next->start;
      for (; next != ranges.end() && next->start <= at; ++next) open.push(&*next);
      const Range& winner = *open.top();
      const std::uint64_t end = next == ranges.end() ? winner.end : std::min(winner.end, next->start);
      pieces_.push_back({at, end, winner.value});
      at = end;
      while (!open.empty() && open.top()->end <= at) open.pop();
    }
  }

  std::vector<Range> pieces_;
  SortedSearch search_;
};

}  // namespace perfsym::core
