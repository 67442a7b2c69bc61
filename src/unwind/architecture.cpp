#include "unwind/architecture.h"

#include <cctype>

namespace perfsym::core {

const Architecture* architecture_of_elf(std::uint16_t machine) {
  for (const Architecture* architecture : kArchitectures) {
    if (architecture->elf_machine == machine) return architecture;
  }
  return nullptr;
}

const Architecture* architecture_named(std::string_view name, bool is_32_bit_process) {
  if (name == "x86_64" || name == "x86") return is_32_bit_process ? &kX86With32Bits : &kX86With64Bits;
  if (name.size() == 4 && name.starts_with('i') && name.ends_with("86")) return &kX86With32Bits;
  if (name == "aarch64" || name == "arm64") return is_32_bit_process ? &kArm : &kAarch64;
  if (name.starts_with("arm")) return &kArm;
  if (name == "riscv64") return is_32_bit_process ? nullptr : &kRiscV64;
  return nullptr;
}

std::string register_name(const Architecture& architecture, unsigned number) {
  for (const Architecture::SampledRegister& sampled : architecture.sampled_registers) {
    if (sampled.dwarf_number != static_cast<int>(number)) continue;
    std::string name(sampled.name);
    for (char& letter : name) letter = static_cast<char>(std::tolower(letter));
    const bool needs_prefix = !architecture.has_link_register && !name.starts_with('r');
    return needs_prefix ? (architecture.word_size == 8 ? 'r' : 'e') + name : name;
  }
  return "register " + std::to_string(number);
}

}  // namespace perfsym::core
