#include <elf.h>

#include "unwind/architecture.h"

namespace perfsym::core {
namespace {

constexpr Architecture::SampledRegister kArmRegisters[] = {
    {"r0", 0}, {"r1", 1}, {"r2", 2},   {"r3", 3},  {"r4", 4},  {"r5", 5},  {"r6", 6},  {"r7", 7},
    {"r8", 8}, {"r9", 9}, {"r10", 10}, {"fp", 11}, {"ip", 12}, {"sp", 13}, {"lr", 14}, {"pc", -1}};

// mov r7, #119 or #173, in Arm and in Thumb; svc 0
constexpr std::string_view kArmTrampolines[] = {{"\x77\x70\xa0\xe3\0\0\0\xef", 8},
                                                {"\xad\x70\xa0\xe3\0\0\0\xef", 8},
                                                {"\x4f\xf0\x77\x07\0\xdf", 6},
                                                {"\x4f\xf0\xad\x07\0\xdf", 6}};

/// The code may be of either instruction set.
std::optional<Call> arm_call_at_end(Bytes code) {
  if (code.size() < 4) return std::nullopt;
  const auto word = load<std::uint32_t>(&code[code.size() - 4], std::endian::little);
  if ((word & 0xd000f800) == 0xd000f000) {  // Thumb's bl
    const std::uint32_t sign = word >> 10U & 1U;
    const std::uint32_t high = sign << 2U | (~(word >> 29U ^ sign) & 1U) << 1U | (~(word >> 27U ^ sign) & 1U);
    return Call{static_cast<std::int32_t>(high << 29U | (word & 0x3ffU) << 19U | (word >> 16U & 0x7ffU) << 8U) >> 7};
  }
  if (word >> 24U == 0xeb) return Call{(static_cast<std::int32_t>(word << 8U) >> 6) + 4};  // bl
  const bool is_thumb_call = (word & 0xd000f800) == 0xc000f000 || (word >> 16U & 0xff87U) == 0x4780;
  const bool is_arm_call = (word >> 24U & 0xfU) == 0xb || word >> 25U == 0x7d || (word & 0x0ffffff0U) == 0x012fff30;
  return is_thumb_call || is_arm_call ? std::optional(Call{}) : std::nullopt;
}

}  // namespace

const Architecture kArm{
    .name = "arm",
    .elf_machine = EM_ARM,
    .word_size = 4,
    .stack_pointer = 13,
    .frame_pointer = 11,
    .return_address = 14,
    .has_link_register = true,
    .frame_record_offset = std::nullopt,
    .address_mask = UINT32_MAX - 1,  // the lowest bit says that the code is Thumb
    .sampled_registers = kArmRegisters,
    .sampled_instruction_pointer = 15,
    .sampled_stack_pointer = 13,
    .signal_trampolines = kArmTrampolines,
    .signal_context_offset = std::nullopt,
    .plt_stack_use = [](Bytes /*section*/, std::size_t offset) { return offset >= 4 && offset < 16 ? 4U : 0U; },
    .call_at_end = arm_call_at_end,
    .is_interrupt_entry = [](std::string_view function) { return function == "__irq_svc" || function == "__dabt_svc"; },
};

}  // namespace perfsym::core
