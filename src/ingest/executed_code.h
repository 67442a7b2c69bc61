#pragma once

#include "pipeline/pipeline.h"

namespace perfsym::core {

/// How often stretches of code ran and branches were taken, by branch records or by a trace.
struct ExecutedCode {
  struct Count {
    Count& operator+=(const Count& other) {
      times += other.times;
      mispredicted += other.mispredicted;
      return *this;
    }

    std::uint64_t times = 0;
    std::uint64_t mispredicted = 0;
  };
  using Pairs = HashMap<std::pair<const Location*, const Location*>, Count>;

  /// Reads a whole recording. With `joins_untaken`, a traced range goes on past branches that were not taken, as those
  /// of branch records do. Throws Error if it has neither.
  void add(const Workload& workload, bool joins_untaken);

  /// From the first to the last instruction, in one image.
  [[nodiscard]] Pairs ranges() const;
  Pairs branches;
  /// The same ranges, each with the branch that led to it, or null: first, last, origin.
  HashMap<std::array<const Location*, 3>, std::uint64_t> entered_ranges;
  HashMap<const Location*, std::uint64_t> samples;
};

}  // namespace perfsym::core
