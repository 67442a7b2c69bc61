#pragma once

#include "samples/batch.h"
#include "unwind/footprint.h"
#include "unwind/site_cache.h"

namespace perfsym::core {

/// Brings what the next samples will need into the cache, while the present one is worked on. It changes no result.
class Lookahead {
 public:
  explicit Lookahead(SiteCache& sites) : sites_(sites) {}

  /// Call it before each sample, with the jobs that follow that.
  void advance(std::span<const Job> later);

  /// The part of the next dump that has not been fetched.
  [[nodiscard]] Bytes upcoming_dump() const { return upcoming_dump_; }
  /// For the unwinder to fill. Later dumps are taken to be of the same architecture.
  Footprint& footprint_for(const Sample& sample, const Architecture& architecture) {
    sampled_stack_pointer_ = architecture.sampled_stack_pointer;
    return footprint_of(sample);
  }

 private:
  void fetch_dump(const Record& record);
  Footprint& footprint_of(const Sample& sample) {
    return footprints_[static_cast<std::uint32_t>(sample.tid) % footprints_.size()];
  }

  SiteCache& sites_;
  Sample later_sample_;
  Bytes upcoming_dump_;
  Bytes dump_after_next_;
  unsigned sampled_stack_pointer_ = 0;
  std::array<Footprint, 64> footprints_;
};

}  // namespace perfsym::core
