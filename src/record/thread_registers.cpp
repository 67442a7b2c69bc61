#include "record/thread_registers.h"

#include <elf.h>

#include "unwind/architecture.h"

namespace perfsym::core {
namespace {

// For each register of a sample, its place in the note.
constexpr std::array<std::uint8_t, 24> kX86Places64{10, 5,  11, 12, 13, 14, 4, 19, 16, 18, 17, 20,
                                                    23, 24, 25, 26, 9,  8,  7, 6,  3,  2,  1,  0};
constexpr std::array<std::uint8_t, 12> kX86Places32{6, 0, 1, 2, 3, 4, 5, 15, 12, 14, 13, 16};

}  // namespace

std::uint64_t ThreadRegisters::mask_for(std::uint16_t machine) {
  switch (machine) {
    case EM_X86_64: return 0xff0fff;
    case EM_386: return 0xfff;
    case EM_AARCH64: return 0x1ffffffff;
    case EM_ARM: return 0xffff;
    case EM_RISCV: return 0xffffffff;
    default: return 0;
  }
}

std::uint64_t ThreadRegisters::least_mask_for(std::uint16_t machine) {
  const Architecture* known = architecture_of_elf(machine);
  return known == nullptr ? 0
                          : std::uint64_t{1} << known->sampled_stack_pointer |
                                std::uint64_t{1} << known->sampled_instruction_pointer;
}

ThreadRegisters ThreadRegisters::least(std::uint16_t machine, std::uint64_t stack_pointer,
                                       std::uint64_t instruction_pointer) {
  ThreadRegisters registers{.stack_pointer = stack_pointer, .instruction_pointer = instruction_pointer};
  if (const Architecture* known = architecture_of_elf(machine)) {
    registers.values.at(known->sampled_stack_pointer) = stack_pointer;
    registers.values.at(known->sampled_instruction_pointer) = instruction_pointer;
  }
  return registers;
}

std::optional<ThreadRegisters> ThreadRegisters::from_note(std::uint16_t machine, Bytes note) {
  constexpr std::size_t kSmallest64BitNote = 27 * 8;
  if (note.size() < kSmallest64BitNote)
    machine = machine == EM_X86_64 ? EM_386 : machine == EM_AARCH64 ? EM_ARM : machine;
  const Architecture* known = architecture_of_elf(machine);
  if (known == nullptr) return std::nullopt;
  const std::size_t size = known->word_size;
  const auto word = [&](std::size_t place) -> std::uint64_t {
    return size == 8 ? load<std::uint64_t>(&note[8 * place]) : load<std::uint32_t>(&note[4 * place]);
  };
  const auto count = static_cast<std::size_t>(std::bit_width(mask_for(machine)));
  if (note.size() < size * (machine == EM_386 ? 17 : count)) return std::nullopt;
  ThreadRegisters registers{.is_32_bit = size == 4};
  for (std::size_t number = 0; number < count; ++number)
    registers.values[number] = word(machine == EM_X86_64 ? kX86Places64.at(number)
                                    : machine == EM_386  ? kX86Places32.at(number)
                                                         : number);
  registers.stack_pointer = registers.values[known->sampled_stack_pointer];
  registers.instruction_pointer = registers.values[known->sampled_instruction_pointer];
  if (machine == EM_ARM) registers.values[kAarch64.sampled_instruction_pointer] = registers.instruction_pointer;
  if (machine == EM_X86_64 || machine == EM_386) {
    const std::uint64_t call = word(machine == EM_X86_64 ? 15 : 11);
    if (call <= UINT16_MAX) registers.system_call = call;
    registers.first_argument = word(machine == EM_X86_64 ? 14 : 0);
  }
  return registers;
}

std::uint16_t own_machine() {
#if defined(__x86_64__)
  return EM_X86_64;
#elif defined(__aarch64__)
  return EM_AARCH64;
#elif defined(__riscv)
  return EM_RISCV;
#else
  return EM_NONE;
#endif
}

}  // namespace perfsym::core
