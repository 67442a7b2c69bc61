#include <elf.h>

#include "unwind/architecture.h"

namespace perfsym::core {
namespace {

using std::string_view_literals::operator""sv;

constexpr Architecture::SampledRegister kX86Registers64[] = {
    {"AX", 0},  {"BX", 3},     {"CX", 2},   {"DX", 1},   {"SI", 4},   {"DI", 5},   {"BP", 6},   {"SP", 7},
    {"IP", 16}, {"FLAGS", -1}, {"CS", -1},  {"SS", -1},  {"DS", -1},  {"ES", -1},  {"FS", -1},  {"GS", -1},
    {"R8", 8},  {"R9", 9},     {"R10", 10}, {"R11", 11}, {"R12", 12}, {"R13", 13}, {"R14", 14}, {"R15", 15}};
constexpr Architecture::SampledRegister kX86Registers32[] = {{"AX", 0}, {"BX", 3}, {"CX", 1}, {"DX", 2}, {"SI", 6},
                                                             {"DI", 7}, {"BP", 5}, {"SP", 4}, {"IP", 8}};

// Each loads the number of sigreturn or rt_sigreturn and enters the kernel.
constexpr std::string_view kX86Trampolines64[] = {"\x48\xc7\xc0\x0f\0\0\0\x0f\x05"sv, "\xb8\x0f\0\0\0\x0f\x05"sv};
constexpr std::string_view kX86Trampolines32[] = {"\x58\xb8\x77\0\0\0\xcd\x80"sv, "\xb8\xad\0\0\0\xcd\x80"sv};

unsigned x86_plt_pushes(Bytes section, std::size_t offset) {
  struct Instruction {
    std::string_view opcode;
    std::size_t size;
    unsigned pushes;
  };
  constexpr Instruction kInstructions[] = {{"\xf3\x0f\x1e", 4, 0}, {"h", 5, 1},        {"\xff\x35", 6, 1},
                                           {"\xff\xb3", 6, 1},     {"AS", 2, 1},       {"\xff\x25", 6, 0},
                                           {"\xff\xa3", 6, 0},     {"\x41\xbb", 6, 0}, {"\xf2", 1, 0}};
  constexpr std::size_t kEntrySize = 16;
  std::string_view passed = as_text(clamped(section, offset / kEntrySize * kEntrySize, offset % kEntrySize));
  // The first entry is reached from another, which has pushed its index.
  const bool is_first =
      offset < kEntrySize && (as_text(section).starts_with("\xff\x35") || as_text(section).starts_with("\xff\xb3"));
  unsigned pushes = is_first ? 1 : 0;
  for (;;) {
    const auto* next = std::ranges::find_if(kInstructions, [&](const Instruction& known) {
      return passed.size() >= known.size && passed.starts_with(known.opcode);
    });
    if (next == std::end(kInstructions)) return pushes;
    pushes += next->pushes;
    passed.remove_prefix(next->size);
  }
}

std::optional<Call> x86_call_at_end(Bytes code) {
  const auto from_end = [&](std::size_t count) { return std::to_integer<unsigned>(code[code.size() - count]); };
  if (code.size() >= 5 && from_end(5) == 0xe8)
    return Call{static_cast<std::int32_t>(load<std::uint32_t>(&code[code.size() - 4], std::endian::little))};
  // ff /2, whose second byte says how long it is.
  for (std::size_t size = 2; size <= std::min<std::size_t>(code.size(), 7); ++size) {
    const unsigned mode = from_end(size - 1) >> 6U;
    const unsigned base = from_end(size - 1) & 7U;
    if (from_end(size) != 0xff || (from_end(size - 1) >> 3U & 7U) != 2) continue;
    const bool has_index = mode != 3 && base == 4;
    const bool is_absolute = mode == 0 && (has_index && size > 2 ? from_end(size - 2) & 7U : base) == 5;
    if (size == 2U + (has_index ? 1 : 0) + (mode == 1 ? 1 : 0) + (mode == 2 || is_absolute ? 4 : 0)) return Call{};
  }
  return std::nullopt;
}

bool is_x86_interrupt_entry(std::string_view function) {
  return function.starts_with("asm_sysvec_") || function.starts_with("asm_exc_") || function == "asm_common_interrupt";
}

}  // namespace

const Architecture kX86With64Bits{
    .name = "x86_64",
    .elf_machine = EM_X86_64,
    .word_size = 8,
    .stack_pointer = 7,
    .frame_pointer = 6,
    .return_address = 16,
    .has_link_register = false,
    .address_mask = UINT64_MAX,
    .sampled_registers = kX86Registers64,
    .sampled_instruction_pointer = 8,
    .sampled_stack_pointer = 7,
    .signal_trampolines = kX86Trampolines64,
    .signal_context_offset = std::nullopt,
    .plt_stack_use = [](Bytes section, std::size_t offset) { return 8 * x86_plt_pushes(section, offset); },
    .call_at_end = x86_call_at_end,
    .is_interrupt_entry = is_x86_interrupt_entry,
};

const Architecture kX86With32Bits{
    .name = "i386",
    .elf_machine = EM_386,
    .word_size = 4,
    .stack_pointer = 4,
    .frame_pointer = 5,
    .return_address = 8,
    .has_link_register = false,
    .address_mask = UINT32_MAX,
    .sampled_registers = kX86Registers32,
    .sampled_instruction_pointer = 8,
    .sampled_stack_pointer = 7,
    .signal_trampolines = kX86Trampolines32,
    .signal_context_offset = std::nullopt,
    .plt_stack_use = [](Bytes section, std::size_t offset) { return 4 * x86_plt_pushes(section, offset); },
    .call_at_end = x86_call_at_end,
    .is_interrupt_entry = is_x86_interrupt_entry,
};

}  // namespace perfsym::core
