#pragma once

#include <set>
#include <string>
#include <vector>

#include "store/profile.h"

namespace perfsym::core {

/// One cause of missing names, frames or lines. The counts are of samples.
struct Finding {
  std::string_view cause;   ///< The name of a Reason or of a StackEnd, or one of the constants below.
  std::string_view binary;  ///< Empty if it is about no one file.
  std::string_view build_id;
  bool is_generated = false;  ///< That binary is a JIT's code.
  bool has_names = false;     ///< It has some.
  std::uint64_t harmed = 0;   ///< Lost, or in any of the next three.
  std::uint64_t unnamed_innermost = 0;
  std::uint64_t cut_stacks = 0;
  std::uint64_t skipped_callers = 0;
  std::uint64_t unnamed_callers = 0;
  std::uint64_t without_lines = 0;
  std::uint64_t uncertain = 0;  ///< With a name that is inferred or unproven.

  static constexpr std::string_view kNoFramePointers = "no-frame-pointers";
  static constexpr std::string_view kFramelessLeaf = "frameless-leaf";
  static constexpr std::string_view kInterpreter = "interpreter";
  static constexpr std::string_view kLostTrace = "lost-trace";
  static constexpr std::string_view kUnprovenFile = "unproven-file";
  static constexpr std::string_view kChainLimit = "chain-limit";
  static constexpr std::string_view kNoDebugInfo = "no-debug-info";
  static constexpr std::string_view kLostSamples = "lost-samples";
};

struct Checkup {
  std::uint64_t samples = 0;
  std::uint64_t frames = 0;
  std::uint64_t named_frames = 0;
  std::uint64_t stacks = 0;  ///< Samples that were recorded with their callers.
  std::uint64_t complete_stacks = 0;
  std::uint64_t dump_size = 0;
  std::uint64_t needed_dump_size = 0;  ///< 0 if unknown.
  std::set<std::string_view> binaries;
  std::vector<Finding> findings;  ///< The costliest first.
};

/// What is wrong with the stacks of an unedited profile, and with their recordings.
Checkup examine(const Profile& profile);

}  // namespace perfsym::core
