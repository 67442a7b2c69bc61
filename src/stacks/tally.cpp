#include "stacks/tally.h"

namespace perfsym::core {

void Tally::add(const Innermost& innermost, std::uint64_t samples) {
  const std::uint32_t id = innermost.id;
  if (id >= by_id_.size()) by_id_.resize(id + id / 4 + 1);
  by_id_[id] = {innermost.location, id, by_id_[id].samples + samples};
}

[[gnu::flatten]] void Tally::finish_batch() {
  for (const Innermost& innermost : uncounted_) add(innermost, 1);
  uncounted_.clear();
}

void Tally::add(const Tally& other) {
  samples_ += other.samples_;
  cut_stacks_ += other.cut_stacks_;
  first_time_ = std::min(first_time_, other.first_time_);
  last_time_ = std::max(last_time_, other.last_time_);
  end_time_ = std::max(end_time_, other.end_time_);
  by_id_.resize(std::max(by_id_.size(), other.by_id_.size()));
  for (const Innermost& innermost : other.by_id_) {
    if (innermost.samples > 0) add(innermost, innermost.samples);
  }
}

std::uint64_t Tally::unnamed(Symbolizer& symbolizer) const {
  std::uint64_t total = 0;
  for (const auto& [location, id, samples] : by_id_) {
    if (samples > 0 && symbolizer.resolve(*location, id).reason != Reason::none) total += samples;
  }
  return total;
}

}  // namespace perfsym::core
