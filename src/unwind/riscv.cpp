#include <elf.h>

#include "unwind/architecture.h"

namespace perfsym::core {
namespace {

constexpr Architecture::SampledRegister kRiscVRegisters[] = {
    {"pc", -1}, {"ra", 1},  {"sp", 2},   {"gp", 3},   {"tp", 4},  {"t0", 5},  {"t1", 6},  {"t2", 7},
    {"s0", 8},  {"s1", 9},  {"a0", 10},  {"a1", 11},  {"a2", 12}, {"a3", 13}, {"a4", 14}, {"a5", 15},
    {"a6", 16}, {"a7", 17}, {"s2", 18},  {"s3", 19},  {"s4", 20}, {"s5", 21}, {"s6", 22}, {"s7", 23},
    {"s8", 24}, {"s9", 25}, {"s10", 26}, {"s11", 27}, {"t3", 28}, {"t4", 29}, {"t5", 30}, {"t6", 31}};

// li a7, 139; ecall
constexpr std::string_view kRiscVTrampolines[] = {{"\x93\x08\xb0\x08\x73\0\0\0", 8}};

std::optional<Call> riscv_call_at_end(Bytes code) {
  if (code.size() < 4) return std::nullopt;
  const auto word = load<std::uint32_t>(&code[code.size() - 4], std::endian::little);
  const bool is_short_call = (word >> 16U & 0xf07fU) == 0x9002 && (word >> 23U & 0x1fU) != 0;  // c.jalr
  // jal and jalr that write ra
  return (word & 0xff7U) == 0xe7 || is_short_call ? std::optional(Call{}) : std::nullopt;
}

}  // namespace

const Architecture kRiscV64{
    .name = "riscv64",
    .elf_machine = EM_RISCV,
    .word_size = 8,
    .stack_pointer = 2,
    .frame_pointer = 8,
    .return_address = 1,
    .has_link_register = true,
    .frame_record_offset = -16,
    .address_mask = UINT64_MAX,
    .sampled_registers = kRiscVRegisters,
    .sampled_instruction_pointer = 0,
    .sampled_stack_pointer = 2,
    .signal_trampolines = kRiscVTrampolines,
    .signal_context_offset = 304,
    .signal_context_counter = 0,
    .plt_stack_use = [](Bytes /*section*/, std::size_t /*offset*/) { return 0U; },
    .call_at_end = riscv_call_at_end,
    .is_interrupt_entry = [](std::string_view function) { return function == "handle_exception"; },
};

}  // namespace perfsym::core
