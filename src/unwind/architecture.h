#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/bytes.h"

namespace perfsym::core {

/// Registers go by their DWARF numbers. Those from here up play no part in unwinding.
inline constexpr unsigned kRegisterCount = 32;

/// SVE's vector length in 64-bit granules. It has this number in DWARF and in the kernel, and is the same in all
/// frames.
inline constexpr unsigned kVectorGranules = 46;

/// An instruction that calls.
struct Call {
  std::optional<std::int64_t> distance;  ///< From its end to its target, if it is direct.
};

/// All that the unwinder knows about a processor.
struct Architecture {
  struct SampledRegister {
    std::string_view name;  ///< As perf prints it.
    int dwarf_number;       ///< -1 if it has none.
  };

  /// Whether signal handlers return to the start of `code`.
  [[nodiscard]] bool is_signal_trampoline(Bytes code) const {
    return std::ranges::any_of(signal_trampolines,
                               [&](std::string_view known) { return as_text(code).starts_with(known); });
  }

  std::string_view name;
  std::uint16_t elf_machine;
  unsigned word_size;
  unsigned stack_pointer;
  unsigned frame_pointer;
  unsigned return_address;
  bool has_link_register;
  /// From the frame pointer to the pair of the outer one and the return address. None if compilers do not agree.
  std::optional<int> frame_record_offset = 0;
  std::uint64_t address_mask;  ///< Clears what is not part of a user address, such as a signature.

  std::span<const SampledRegister> sampled_registers;  ///< By the kernel's numbers.
  unsigned sampled_instruction_pointer;
  unsigned sampled_stack_pointer;

  /// The code that signal handlers return to.
  std::span<const std::string_view> signal_trampolines;
  /// Where a trampoline without unwind rules finds all registers and the pc, counted from the stack pointer.
  std::optional<unsigned> signal_context_offset;
  unsigned signal_context_counter = kRegisterCount;  ///< The place of the pc among them.
  /// The bytes that the code at `offset` of a PLT section has pushed since it was called.
  unsigned (*plt_stack_use)(Bytes section, std::size_t offset);
  /// The call that `code` ends in, if it does.
  std::optional<Call> (*call_at_end)(Bytes code);
  /// Whether this kernel function's caller in a chain was interrupted, and did not call it.
  bool (*is_interrupt_entry)(std::string_view function);
};

extern const Architecture kX86With64Bits;
extern const Architecture kX86With32Bits;
extern const Architecture kAarch64;
extern const Architecture kArm;
extern const Architecture kRiscV64;
inline constexpr std::array kArchitectures{&kX86With64Bits, &kX86With32Bits, &kAarch64, &kArm, &kRiscV64};

/// These give null for one whose stacks cannot be unwound.
const Architecture* architecture_of_elf(std::uint16_t machine);
/// `name` is the kernel's, as uname gives it. A 32-bit process may run under a 64-bit kernel.
const Architecture* architecture_named(std::string_view name, bool is_32_bit_process);

/// Such as "rbp" or "x29", from the DWARF number.
std::string register_name(const Architecture& architecture, unsigned number);

struct Registers {
  [[nodiscard]] bool has(unsigned number) const { return number < kRegisterCount && (known >> number & 1U) != 0; }
  void set(unsigned number, std::uint64_t value) {
    values[number] = value;
    known |= 1U << number;
  }

  std::uint64_t instruction_pointer = 0;
  std::uint32_t known = 0;
  std::uint32_t vector_granules = 0;  ///< 0 if unknown.
  std::array<std::uint64_t, kRegisterCount> values{};
};

}  // namespace perfsym::core
