#include "streams/script/branch_listing.h"

#include <fmt/format.h>

#include "base/text.h"

namespace perfsym::core {
namespace {

bool may_branch(const Instruction& instruction) {
  std::string_view text = instruction.text;
  const std::string_view first = take_word(text);
  const std::string_view name = first == "rep" || first == "notrack" || first == "bnd" ? take_word(text) : first;
  return instruction.target || std::ranges::any_of(std::array{"ret", "j", "call", "br", "bl", "bx"},
                                                   [&](const char* start) { return name.starts_with(start); });
}

class BranchLister {
 public:
  BranchLister(const StackedSample& sample, CodeKnowledge& code, Disassembler& disassembler)
      : sample_(sample), code_(code), disassembler_(disassembler) {}

  /// From `start` up to the instruction at `end`: that of `branch`, or else the sampled one.
  void add_range(std::uint64_t start, std::uint64_t end, const Branch* branch) {
    constexpr std::uint64_t kLongestRange = 16384;
    if (end - start > kLongestRange && branch != nullptr) {
      text += fmt::format("\t{:x}-{:x} cannot have run in a row\n", start, end);
      start = end;
    }
    for (std::uint64_t address = start, count = 1; address <= end || branch == nullptr; ++count) {
      const Location& location = locate(sample_, {address}, code_.locations);
      const Bytes bytes = disassembler_.bytes_at(location);
      if (bytes.empty()) {
        text += fmt::format("\tcannot fetch code for block at {:x}-{:x}\n", address, end);
        return;
      }
      add_heading(location);
      const std::string instruction = "insn: " + spaced_hex(bytes) + " ";
      if (address == end && branch != nullptr) return add_branch(*branch, instruction, count);
      text += fmt::format("\t{:016x}\t{}\n", address, instruction);
      if (address == end) return;
      // The records stop a little before the sample, so any branch may have been taken since.
      if (branch == nullptr && may_branch(disassembler_.at(location))) {
        text += "\t... not reaching sample ...\n";
        return;
      }
      address += bytes.size();
    }
    text += "\tmismatch of LBR data and executable\n";
  }

  std::string text = "\n";

 private:
  void add_heading(const Location& location) {
    const Resolution& resolution = code_.symbolizer.resolve(location);
    const Symbol* symbol = resolution.symbol;
    if (symbol == nullptr || !resolution.address || std::exchange(last_symbol_, symbol) == symbol) return;
    const std::uint64_t offset = *resolution.address - symbol->start;
    text +=
        fmt::format("\t{}{}:\n", printable(resolution.function().name), offset == 0 ? "" : fmt::format("+{}", offset));
  }

  void add_branch(const Branch& branch, const std::string& instruction, std::uint64_t count) {
    text += fmt::format("\t{:016x}\t{:<30}\t#{}{}{}{}", branch.from, instruction, branch.predicted ? " PRED" : "",
                        branch.mispredicted ? " MISPRED" : "", branch.in_transaction ? " INTX" : "",
                        branch.aborted ? " ABORT" : "");
    if (branch.cycles != 0) text += fmt::format(" {} cycles [{}]", branch.cycles, cycles_ += branch.cycles);
    if (branch.cycles != 0 && count > 1) text += fmt::format(" {:.2f} IPC", static_cast<double>(count) / branch.cycles);
    text += '\n';
  }

  const StackedSample& sample_;
  CodeKnowledge& code_;
  Disassembler& disassembler_;
  const Symbol* last_symbol_ = nullptr;
  std::uint64_t cycles_ = 0;
};

}  // namespace

std::string branch_listing(const StackedSample& sample, CodeKnowledge& code, Disassembler& disassembler) {
  if (sample.branches.size() == 0) return "";
  BranchLister lister(sample, code, disassembler);
  std::uint64_t start = sample.branches[sample.branches.size() - 1].from;
  for (std::size_t left = sample.branches.size(); left > 0; --left) {
    const Branch branch = sample.branches[left - 1];
    if (branch.from == 0 && branch.to == 0) continue;
    lister.add_range(start == 0 ? branch.from : start, branch.from, &branch);
    start = branch.to;
  }
  // A precise sample may be of the last branch itself.
  if (sample.branches[0].from != sample.ip && !sample.branches[0].aborted) lister.add_range(start, sample.ip, nullptr);
  return std::move(lister.text);
}

}  // namespace perfsym::core
