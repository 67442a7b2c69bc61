#include <elf.h>

#include "unwind/architecture.h"

namespace perfsym::core {
namespace {

constexpr Architecture::SampledRegister kAarch64Registers[] = {
    {"x0", 0},   {"x1", 1},   {"x2", 2},   {"x3", 3},   {"x4", 4},   {"x5", 5},   {"x6", 6},   {"x7", 7},   {"x8", 8},
    {"x9", 9},   {"x10", 10}, {"x11", 11}, {"x12", 12}, {"x13", 13}, {"x14", 14}, {"x15", 15}, {"x16", 16}, {"x17", 17},
    {"x18", 18}, {"x19", 19}, {"x20", 20}, {"x21", 21}, {"x22", 22}, {"x23", 23}, {"x24", 24}, {"x25", 25}, {"x26", 26},
    {"x27", 27}, {"x28", 28}, {"x29", 29}, {"lr", 30},  {"sp", 31},  {"pc", -1}};

// mov x8, #139; svc #0
constexpr std::string_view kAarch64Trampolines[] = {{"\x68\x11\x80\xd2\x01\0\0\xd4", 8}};

unsigned aarch64_plt_stack_use(Bytes section, std::size_t offset) {
  // Only the first entry uses the stack: stp x16, x30, [sp, #-16]!
  constexpr std::size_t kFirstEntrySize = 32;
  return offset < kFirstEntrySize &&
                 as_text(clamped(section, 0, offset)).find("\xf0\x7b\xbf\xa9") != std::string_view::npos
             ? 16
             : 0;
}

std::optional<Call> aarch64_call_at_end(Bytes code) {
  if (code.size() < 4) return std::nullopt;
  const auto word = load<std::uint32_t>(&code[code.size() - 4], std::endian::little);
  if (word >> 26U == 0x25) return Call{(static_cast<std::int32_t>(word << 6U) >> 4) - 4};  // bl
  return (word & 0xfefff000) == 0xd63f0000 ? std::optional(Call{}) : std::nullopt;         // blr, also signed
}

}  // namespace

const Architecture kAarch64{
    .name = "aarch64",
    .elf_machine = EM_AARCH64,
    .word_size = 8,
    .stack_pointer = 31,
    .frame_pointer = 29,
    .return_address = 30,
    .has_link_register = true,
    // The recording has no mask for signatures. Programs get addresses above 48 bits only if they ask for them.
    .address_mask = (std::uint64_t{1} << 48U) - 1,
    .sampled_registers = kAarch64Registers,
    .sampled_instruction_pointer = 32,
    .sampled_stack_pointer = 31,
    .signal_trampolines = kAarch64Trampolines,
    .signal_context_offset = 312,
    .plt_stack_use = aarch64_plt_stack_use,
    .call_at_end = aarch64_call_at_end,
    .is_interrupt_entry =
        [](std::string_view function) {
          return function == "el1h_64_irq" || function == "el1h_64_sync" || function == "el1_irq";
        },
};

}  // namespace perfsym::core
