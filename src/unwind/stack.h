#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "address_space/location.h"
#include "base/one_of.h"
#include "base/stack_end.h"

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
  interpreter = 9,
  stitched,
  tail_call
};

/// Whether no rule and no record vouches for such a frame.
constexpr bool is_inferred(FoundBy found_by) {
  using enum FoundBy;
  return is_one_of(found_by, frame_pointer, call_site, skid, unruled_link, stitched, tail_call);
}

/// The word that programs see, such as "unwind-rule". It ends in a NUL.
std::string_view name_of(FoundBy found_by);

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
