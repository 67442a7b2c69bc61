#pragma once

#include <string>
#include <vector>

#include "recording/metadata.h"

namespace perfsym::core {

/// The configuration of one CPU's ETMv4 or ETE.
struct TraceUnit {
  [[nodiscard]] bool traces_vmid_as_thread() const { return (configuration & (1U << 7U | 1U << 15U)) != 0; }
  [[nodiscard]] bool traces_context_id() const { return (configuration & 1U << 6U) != 0; }
  [[nodiscard]] bool has_timestamps() const { return (configuration & 1U << 11U) != 0; }
  /// Whether it may give only the number of instructions that ran, and not their path.
  [[nodiscard]] bool has_q_elements() const { return (configuration & 3U << 13U) != 0; }
  /// Whether its cycle counts also say which speculated instructions have become final.
  [[nodiscard]] bool commits_with_cycle_counts() const {
    return id8 > 0 && (configuration & 1U << 4U) != 0 && (id0 & 1U << 29U) == 0;
  }

  std::int32_t cpu = 0;
  bool is_ete = false;
  std::uint8_t trace_id = 0;
  std::uint32_t sink = 0;
  std::uint32_t configuration = 0;
  std::uint32_t id0 = 0;
  std::uint32_t id1 = 0;
  std::uint32_t id2 = 0;
  std::uint32_t id8 = 0;
  std::uint32_t device_architecture = 0;
  bool shares_clock = false;  ///< Its timestamps convert to the recording's times.
};

struct TraceSetup {
  /// Throws CorruptInput.
  static TraceSetup read(const Metadata& metadata);

  std::vector<TraceUnit> units;
  std::string undecodable;  ///< The name of the trace's kind, if it is one that is not decoded.
};

}  // namespace perfsym::core
