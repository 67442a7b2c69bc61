#include "stacks/hardware_text.h"

#include <fmt/format.h>

#include <array>

namespace perfsym::core {
namespace {

using WordList = std::initializer_list<std::string_view>;

std::string_view word_at(WordList words, std::uint64_t index) {
  return index < words.size() ? words.begin()[index] : "";
}

/// The words of the bits that are set, joined by " or ". Bits with empty words do not count.
std::string words_of_bits(WordList words, std::uint64_t bits) {
  std::string text;
  for (const std::string_view word : words) {
    if ((bits & 1U) != 0 && !word.empty()) text += fmt::format("{}{}", text.empty() ? "" : " or ", word);
    bits >>= 1U;
  }
  return text;
}

std::string or_not_available(const std::string& text) { return text.empty() ? "N/A" : text; }

std::string_view outcome(std::uint64_t bits) {
  if ((bits & PERF_MEM_LVL_HIT) != 0) return " hit";
  return (bits & PERF_MEM_LVL_MISS) != 0 ? " miss" : "";
}

/// The word of the lowest bit that is set.
std::string_view first_word(WordList words, std::uint64_t bits, std::string_view otherwise) {
  const std::string_view word = word_at(words, static_cast<std::uint64_t>(std::countr_zero(bits)));
  return word.empty() ? otherwise : word;
}

}  // namespace

std::string memory_level_text(std::uint64_t source) {
  const std::uint64_t levels = source >> PERF_MEM_LVL_SHIFT & 0x3fffU;
  const std::uint64_t number = source >> PERF_MEM_LVLNUM_SHIFT & 0xfU;
  const std::string_view result = outcome(levels).empty() ? " N/A" : outcome(levels);
  if (number != 0 && number != PERF_MEM_LVLNUM_NA) {
    const std::string_view hops =
        word_at({"", "core, same node ", "node, same socket ", "socket, same board ", "board "},
                source >> PERF_MEM_HOPS_SHIFT & 7U);
    const std::string_view level = word_at({"", "L1", "L2", "L3", "L4", "L2 MHB", "Memory-side Cache", "L0", "Uncached",
                                            "CXL", "I/O", "Any cache", "LFB/MAB", "RAM", "PMEM"},
                                           number);
    return fmt::format("{}{}{}{}", (source >> PERF_MEM_REMOTE_SHIFT & 1U) != 0 ? "Remote " : "", hops, level, result);
  }
  const std::string text =
      words_of_bits({"", "", "", "L1", "LFB/MAB", "L2", "L3", "Local RAM", "Remote RAM (1 hop)", "Remote RAM (2 hops)",
                     "Remote Cache (1 hop)", "Remote Cache (2 hops)", "I/O", "Uncached"},
                    levels);
  return text.empty() ? "N/A" : text + std::string(result);
}

std::string registers_text(const SampledRegisters& registers, const Architecture* architecture) {
  if (!registers.is_present()) return "";
  std::string text = fmt::format(" ABI:{} ", registers.abi);
  for (unsigned number = 0; number < 64; ++number) {
    const auto value = registers.get(number);
    if (!value) continue;
    const bool is_named = architecture != nullptr && number < architecture->sampled_registers.size();
    text += fmt::format(
        "{:>5}:{:#x} ",
        is_named ? std::string(architecture->sampled_registers[number].name) : fmt::format("r{}", number), *value);
  }
  return text;
}

std::string branch_flags_text(const Branch& branch) {
  constexpr unsigned kExtendedType = 15;
  const std::string_view type =
      branch.type == kExtendedType
          ? word_at({"FAULT_ALGN", "FAULT_DATA", "FAULT_INST", "ARCH_1", "ARCH_2", "ARCH_3", "ARCH_4", "ARCH_5"},
                    branch.new_type)
          : word_at({"", "COND", "UNCOND", "IND", "CALL", "IND_CALL", "RET", "SYSCALL", "SYSRET", "COND_CALL",
                     "COND_RET", "ERET", "IRQ", "SERROR", "NO_TX"},
                    branch.type);
  const std::string_view prediction = branch.mispredicted ? "M" : word_at({"-", "P"}, branch.predicted ? 1 : 0);
  return fmt::format(
      "/{}{}/{}/{}/{}/{}/{} ", prediction, branch.not_taken ? "N" : "", branch.in_transaction ? 'X' : '-',
      branch.aborted ? 'A' : '-', branch.cycles, type,
      word_at({"-", "SPEC_WRONG_PATH", "NON_SPEC_CORRECT_PATH", "SPEC_CORRECT_PATH"}, branch.speculation));
}

std::string data_source_text(std::uint64_t source) {
  const std::uint64_t snoops = (source >> PERF_MEM_SNOOP_SHIFT & 0x1fU) | (source >> PERF_MEM_SNOOPX_SHIFT & 3U) << 5U;
  const std::uint64_t tlb = source >> PERF_MEM_TLB_SHIFT & 0x7fU;
  const std::uint64_t blocks = source >> PERF_MEM_BLK_SHIFT & 7U;
  std::string blocked = fmt::format("{}{}", (blocks & PERF_MEM_BLK_DATA) != 0 ? " Data" : "",
                                    (blocks & PERF_MEM_BLK_ADDR) != 0 ? " Addr" : "");
  if (blocked.empty() || (blocks & PERF_MEM_BLK_NA) != 0) blocked = " N/A";
  return fmt::format("|OP {}|LVL {}|SNP {}|TLB {}{}|LCK {}|BLK {}",
                     first_word({"N/A", "LOAD", "STORE", "PFETCH", "EXEC"}, source & 0x1fU, "No"),
                     memory_level_text(source),
                     or_not_available(words_of_bits({"N/A", "None", "Hit", "Miss", "HitM", "Fwd", "Peer"}, snoops)),
                     or_not_available(words_of_bits({"N/A", "", "", "L1", "L2", "Walker", "Fault"}, tlb)), outcome(tlb),
                     first_word({"N/A", "Yes"}, source >> PERF_MEM_LOCK_SHIFT & 3U, "No"), blocked);
}

}  // namespace perfsym::core
