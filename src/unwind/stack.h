#pragma once

#include <vector>

#include "address_space/location.h"

namespace perfsym::core {

/// How a frame was found.
enum class FoundBy : std::uint8_t {
  sample,
  recorded_chain,
  unwind_rule,
  frame_pointer,
  link_register,
  branch_record,
  call_site,
  skid,
  unruled_link,
  stitched,
  tail_call
};

/// Whether no rule and no record vouches for such a frame.
constexpr bool is_inferred(FoundBy found_by) {
  return found_by == FoundBy::frame_pointer || found_by >= FoundBy::call_site;
}

/// Why a stack has no more frames.
enum class StackEnd : std::uint8_t {
  complete,
  recorded,
  no_stack_recorded,
  dump_too_small,
  outside_dump,
  no_user_registers,
  no_user_chain,
  no_mapping,
  file_missing,
  file_unreadable,
  build_id_mismatch,
  file_mismatch,
  no_unwind_rule,
  bad_unwind_rule,
  unsupported_architecture,
  depth_limit,
  stitched,
  // Why a stretch of time has no stack.
  never_ran,
  before_recording,
  lost_records,
};

/// The words that programs see, such as "dump-too-small". They end in a NUL.
std::string_view name_of(FoundBy found_by);
std::string_view name_of(StackEnd end);
/// A clause for people.
std::string_view describe(StackEnd end);

/// Whether outer frames are known to be missing.
constexpr bool is_cut(StackEnd end) {
  return end != StackEnd::complete && end != StackEnd::recorded && end != StackEnd::no_stack_recorded &&
         end < StackEnd::stitched;
}
/// Whether the cause lies with the file of the outermost frame.
constexpr bool blames_file(StackEnd end) {
  return end == StackEnd::file_missing || end == StackEnd::file_unreadable || end == StackEnd::build_id_mismatch ||
         end == StackEnd::file_mismatch || end == StackEnd::no_unwind_rule || end == StackEnd::bad_unwind_rule;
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
