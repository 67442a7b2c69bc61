#pragma once

#include <array>
#include <optional>

#include "base/bytes.h"

namespace perfsym::core {

/// A thread's registers as a sample has them.
struct ThreadRegisters {
  /// From the note NT_PRSTATUS, which ptrace and cores both give. None if its size does not fit the ELF machine.
  static std::optional<ThreadRegisters> from_note(std::uint16_t machine, Bytes note);
  /// The registers that samples have on such a machine; 0 if its stacks cannot be unwound.
  static std::uint64_t mask_for(std::uint16_t machine);
  /// Only the stack pointer and the instruction pointer.
  static std::uint64_t least_mask_for(std::uint16_t machine);
  static ThreadRegisters least(std::uint16_t machine, std::uint64_t stack_pointer, std::uint64_t instruction_pointer);

  std::array<std::uint64_t, 33> values{};  ///< By the kernel's numbers for samples.
  std::uint64_t stack_pointer = 0;
  std::uint64_t instruction_pointer = 0;
  std::optional<std::uint64_t> system_call;  ///< The one that it is in, where the registers say so.
  std::uint64_t first_argument = 0;          ///< Of that call.
  bool is_32_bit = false;
};

/// That of this program.
std::uint16_t own_machine();

}  // namespace perfsym::core
