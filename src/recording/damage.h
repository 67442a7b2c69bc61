#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace perfsym::core {

/// What was wrong with a recording that could still be read in part.
struct Damage {
  void note_corruption(const std::string& position, const std::string& cause) {
    if (corrupt_records++ == 0) corruption = "corrupt at " + position + ": " + cause;
  }

  std::string truncation;  ///< What is missing, if it ends early.
  std::string corruption;  ///< Where it first breaks its format, and how.
  std::uint64_t corrupt_records = 0;
  std::uint64_t unknown_records = 0;
  std::uint64_t unfinished_records = 0;  ///< At the end of compressed data, which perf does not always flush.
  std::uint64_t trace_gaps = 0;
  std::uint64_t late_records = 0;
  std::uint64_t lost_records = 0;
  std::uint64_t lost_samples = 0;
  std::uint64_t throttlings = 0;

  /// One line for each kind, corruption aside.
  [[nodiscard]] std::vector<std::string> warnings() const;
  /// Newer kernels count one loss in both ways.
  [[nodiscard]] std::uint64_t lost() const { return lost_records > lost_samples ? lost_records : lost_samples; }
};

}  // namespace perfsym::core
