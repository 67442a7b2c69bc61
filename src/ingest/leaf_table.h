#pragma once

#include "base/bytes.h"
#include "store/profile.h"

namespace perfsym::core {

/// Counts samples by their caller's node and their innermost place. Those pairs are too many for the cache, and unlike
/// HashMap this table can start to fetch a slot long before it is needed.
class LeafTable {
 public:
  void prefetch(std::uint32_t parent, std::uint32_t place) const { prefetch_at(&slots_[first_slot(parent, place)]); }

  /// Returns whether the pair is new.
  bool add_sample(std::uint32_t parent, std::uint32_t place, std::uint64_t period) {
    Profile::Node& leaf = slot_for(parent, place);
    leaf.self += {1, period};
    if (leaf.self.samples > 1) return false;
    leaf.parent = NodeId{parent};
    leaf.item = place;
    if (++size_ > slots_.size() / 4 * 3) grow();
    return true;
  }

  [[nodiscard]] std::size_t size() const { return size_; }
  template <class Visit>
  void for_each(Visit visit) const {
    for (const Profile::Node& leaf : slots_) {
      if (is_taken(leaf)) visit(leaf);
    }
  }

 private:
  static bool is_taken(const Profile::Node& slot) { return slot.self.samples > 0; }

  [[nodiscard]] std::size_t first_slot(std::uint32_t parent, std::uint32_t place) const {
    constexpr std::uint64_t kOdd = 0x9e3779b97f4a7c15;
    const std::uint64_t mixed = (std::uint64_t{parent} << 32U | place) * kOdd;
    return (mixed ^ mixed >> 32U) * kOdd >> (64 - bits_);
  }

  Profile::Node& slot_for(std::uint32_t parent, std::uint32_t place) {
    std::size_t index = first_slot(parent, place);
    while (is_taken(slots_[index]) && (slots_[index].parent != NodeId{parent} || slots_[index].item != place))
      index = (index + 1) & ((std::size_t{1} << bits_) - 1);
    return slots_[index];
  }

  [[gnu::noinline]] void grow() {
    for (const Profile::Node& leaf : std::exchange(slots_, std::vector<Profile::Node>(std::size_t{1} << ++bits_))) {
      if (is_taken(leaf)) slot_for(index_of(leaf.parent), leaf.item) = leaf;
    }
  }

  unsigned bits_ = 8;
  std::vector<Profile::Node> slots_ = std::vector<Profile::Node>(std::size_t{1} << bits_);
  std::size_t size_ = 0;
};

}  // namespace perfsym::core
