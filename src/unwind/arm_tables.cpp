#include "unwind/arm_tables.h"

#include <vector>

#include "base/error.h"
#include "base/sorted_search.h"

namespace perfsym::core {
namespace {

constexpr unsigned kArmStack = 13;
constexpr unsigned kArmLink = 14;
constexpr unsigned kArmCounter = 15;

/// Where a word of 31 bits at `place` points.
ElfAddress relative_to(ElfAddress place, std::uint32_t word) {
  return place + (static_cast<std::int32_t>(word << 1U) >> 1);
}

/// `word` is the second of an index entry, at `place`.
std::vector<std::byte> opcodes_of(const ElfFile& file, std::uint32_t word, ElfAddress place) {
  constexpr std::uint32_t kCompact = 1U << 31U;
  ByteCursor table;
  if ((word & kCompact) == 0) {
    table = {file.bytes_at(relative_to(place, word)), file.order()};
    word = table.u32();
  }
  unsigned bytes = 3;
  std::uint32_t further_words = 0;
  if ((word & kCompact) == 0) {  // behind a personality routine, in the form that all compilers use
    word = table.u32();
    further_words = word >> 24U;
  } else if ((word >> 24U & 0xfU) != 0) {
    bytes = 2;
    further_words = word >> 16U & 0xffU;
  }
  std::vector<std::byte> opcodes;
  for (;; word = table.u32(), bytes = 4) {
    while (bytes > 0) opcodes.push_back(static_cast<std::byte>(word >> (8 * --bytes)));
    if (further_words-- == 0) return opcodes;
  }
}

/// Follows a virtual stack pointer through the opcodes. At their end it is the frame address.
class ArmProgram {
 public:
  std::optional<FrameRow> run(ByteCursor code) {
    constexpr unsigned kFinish = 0xb0;
    for (unsigned opcode = 0; !code.empty() && (opcode = code.u8()) != kFinish;) {
      if (!step(opcode, code)) return std::nullopt;
    }
    for (RegisterRule& saved : row_.registers) saved.number -= row_.cfa_offset;
    // Only the kernel saves the program counter.
    row_.is_signal_frame = row_.registers[kArmCounter].kind == RegisterRule::Kind::at_offset;
    row_.return_address = row_.is_signal_frame ? kArmCounter : kArmLink;
    row_.holds_only_in_body = !row_.is_signal_frame;
    return row_;
  }

 private:
  bool step(unsigned opcode, ByteCursor& code) {
    const auto words = static_cast<std::int32_t>(opcode & 0x3fU) + 1;
    if (opcode < 0x80) return skip(opcode < 0x40 ? words : -words);
    if (opcode < 0x90) return pop((opcode << 12U | unsigned{code.u8()} << 4U) & 0xffffU);
    if (opcode < 0xa0) {
      row_.cfa_register = opcode & 0xfU;
      row_.cfa_offset = 0;
      return !has_popped_;
    }
    if (opcode < 0xb0) return pop(((2U << (opcode & 7U)) - 1) << 4U | ((opcode & 8U) != 0 ? 1U << kArmLink : 0));
    if (opcode == 0xb1) return pop(code.u8());
    if (opcode == 0xb2) return skip(0x81 + static_cast<std::int32_t>(std::min<std::uint64_t>(code.uleb(), 1U << 20U)));
    // The rest are floating-point registers of two words; the older forms have a word more.
    if (opcode == 0xb3 || opcode == 0xc8 || opcode == 0xc9)
      return skip(2 * (code.u8() % 16 + 1) + (opcode == 0xb3 ? 1 : 0));
    if (opcode >> 3U == 0x17 || opcode >> 3U == 0x1a)
      return skip(2 * static_cast<std::int32_t>(opcode % 8 + 1) + (opcode < 0xc0 ? 1 : 0));
    return false;
  }

  bool skip(std::int32_t words) {
    row_.cfa_offset += 4 * words;
    return std::abs(row_.cfa_offset) < 1 << 28;
  }

  bool pop(unsigned mask) {
    for (unsigned number = 0; number <= kArmCounter; ++number) {
      if ((mask >> number & 1U) == 0) continue;
      row_.registers[number] = {.number = row_.cfa_offset, .kind = RegisterRule::Kind::at_offset};
      skip(1);
    }
    has_popped_ = true;
    return mask != 0;
  }

  FrameRow row_{.cfa_register = kArmStack};
  bool has_popped_ = false;
};

}  // namespace

std::optional<FoundRow> find_arm_row(const ElfFile& file, ElfAddress address) {
  constexpr std::uint32_t kCannotUnwind = 1;
  const Segment* index = file.machine() == EM_ARM ? file.segment_of_type(PT_ARM_EXIDX) : nullptr;
  if (index == nullptr) return std::nullopt;
  const Bytes entries = clamped(file.bytes(), index->offset.value, index->file_size);
  const auto word_at = [&](std::size_t offset) { return ByteCursor(entries, file.order(), offset).u32(); };
  const std::size_t count = count_leading(entries.size() / 8, [&](std::size_t entry) {
    return relative_to(index->address + 8 * entry, word_at(8 * entry)) <= address;
  });
  if (count == 0 || word_at(8 * count - 4) == kCannotUnwind) return std::nullopt;
  const std::vector<std::byte> opcodes = opcodes_of(file, word_at(8 * count - 4), index->address + (8 * count - 4));
  const std::optional<FrameRow> row = ArmProgram().run({opcodes, file.order()});
  return row ? std::optional(FoundRow{*row, ".ARM.exidx"}) : std::nullopt;
}

}  // namespace perfsym::core
