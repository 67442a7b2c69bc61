#pragma once

#include <memory>

#include "unwind/frame_row.h"
#include "unwind/stack.h"

namespace perfsym::core {

/// How to leave the code at one location, in the form that is quickest to apply.
struct UnwindRule {
  enum class Kind : std::uint8_t {
    offsets,         ///< The CFA is a register plus an offset, and registers are saved at offsets from it.
    general,         ///< `row` says it.
    signal_context,  ///< The kernel has saved all registers above the stack pointer.
    hotspot,         ///< As `offsets`, which were inferred from the instructions of a JVM's compiled method.
    frame_pointer,   ///< There is no rule; a frame pointer may do.
    stop,            ///< The stack ends here, for the reason in `end`.
  };
  struct Saved {
    std::int16_t offset;
    std::uint8_t number;
  };

  static UnwindRule from_row(const FrameRow& row, const Architecture& architecture);
  static UnwindRule stopping(StackEnd end) { return {.kind = Kind::stop, .end = end}; }

  Kind kind = Kind::stop;
  StackEnd end = StackEnd::no_unwind_rule;
  bool is_signal_frame = false;
  bool return_address_is_in_link_register = false;
  bool is_interrupt_entry = false;
  std::uint8_t cfa_register = 0;
  std::uint8_t saved_count = 0;
  std::uint8_t essential_count = 0;  ///< The first of `saved` are the return address and the frame pointer.
  std::int32_t cfa_offset = 0;
  std::array<Saved, 12> saved{};
  std::shared_ptr<const FrameRow> row;
};

}  // namespace perfsym::core
