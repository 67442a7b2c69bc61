#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "address_space/location.h"
#include "base/one_of.h"

namespace perfsym::core {

/// How a frame was found. Compact recordings store the numbers that are given.
enum class FoundBy : std::uint8_t {
  sample = 0,
  recorded_chain = 1,
  unwind_rule = 2,
  frame_pointer = 3,
  link_register = 4,
  branch_record = 5,
  call_site = 6,
  skid = 7,
  unruled_link = 8,
  stitched,
  tail_call
};

/// Whether no rule and no record vouches for such a frame.
constexpr bool is_inferred(FoundBy found_by) {
  using enum FoundBy;
  return is_one_of(found_by, frame_pointer, call_site, skid, unruled_link, stitched, tail_call);
}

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
  stitched,
  never_ran,
  before_recording,
  lost_records,
};

/// The words that programs see, such as "dump-too-small". They end in a NUL.
std::string_view name_of(FoundBy found_by);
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

struct StackFrame {
  /// The address that was looked up.
  [[nodiscard]] RuntimeAddress lookup_address() const { return is_return_address ? ip - 1 : ip; }

  RuntimeAddress ip;
  const Location* location = nullptr;
  std::uint32_t location_id =
      location == nullptr ? 0 : location->id;  ///< A copy, which spares most frames a cache miss.
  FoundBy found_by = FoundBy::sample;
  bool is_return_address = false;  ///< Then the location is one byte before it, in the call.
};

/// The innermost frame first.
struct Stack {
  std::vector<StackFrame> frames;
  std::vector<std::uint64_t> stack_pointers;  ///< Of the outermost frames, those from a dump; only if asked for.
  StackEnd end = StackEnd::no_stack_recorded;
};

}  // namespace perfsym::core
