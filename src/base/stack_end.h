#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

#include "base/one_of.h"

namespace perfsym::core {

/// Why a stack has no more frames. Compact recordings store the numbers that are given.
enum class StackEnd : std::uint8_t {
  complete = 0,
  recorded = 1,
  no_stack_recorded = 2,
  dump_too_small = 3,
  outside_dump = 4,
  no_user_registers = 5,
  no_user_chain = 6,
  no_mapping = 7,
  file_missing = 8,
  file_unreadable = 9,
  build_id_mismatch = 10,
  file_mismatch = 11,
  no_unwind_rule = 12,
  bad_unwind_rule = 13,
  unsupported_architecture = 14,
  depth_limit = 15,
  unreadable_frames = 16,
  stitched,
  never_ran,
  before_recording,
  lost_records,
};

/// The word that programs see, such as "dump-too-small". It ends in a NUL.
std::string_view name_of(StackEnd end);
/// A clause for people.
std::string_view describe(StackEnd end);

/// Why a stretch of time has no stack.
inline constexpr std::array kEndsWithoutStack{StackEnd::never_ran, StackEnd::before_recording, StackEnd::lost_records};
constexpr bool lacks_stack(StackEnd end) { return std::ranges::count(kEndsWithoutStack, end) > 0; }
/// Whether outer frames are known to be missing.
constexpr bool is_cut(StackEnd end) {
  using enum StackEnd;
  return !is_one_of(end, complete, recorded, no_stack_recorded, stitched) && !lacks_stack(end);
}
/// Whether the right file of the outermost frame was not at hand.
constexpr bool lacks_file(StackEnd end) {
  using enum StackEnd;
  return is_one_of(end, file_missing, file_unreadable, build_id_mismatch, file_mismatch);
}
/// Whether the cause lies with that file.
constexpr bool blames_file(StackEnd end) {
  return lacks_file(end) || is_one_of(end, StackEnd::no_unwind_rule, StackEnd::bad_unwind_rule);
}

}  // namespace perfsym::core
