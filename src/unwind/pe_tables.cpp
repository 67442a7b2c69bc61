#include "unwind/pe_tables.h"

#include <ranges>

#include "base/byte_cursor.h"

namespace perfsym::core {
namespace {

class PeFile {
 public:
  explicit PeFile(Bytes bytes) : bytes_(bytes), header_(at(0x3c).u32()) {}

  [[nodiscard]] ByteCursor at(std::uint64_t offset) const { return {bytes_, std::endian::little, offset}; }
  /// .NET marks its files for Linux by flipping bits of the machine's number.
  [[nodiscard]] bool is_for_x86_64() const { return at(header_ + 4).u16() == (0x8664U ^ 0x7b79U); }
  /// From an offset in the file to an address, or back.
  [[nodiscard]] std::optional<std::uint64_t> convert(std::uint64_t value, bool is_offset) const {
    const std::uint64_t sections = header_ + 24 + at(header_ + 20).u16();
    for (std::uint64_t index = 0; index < at(header_ + 6).u16(); ++index) {
      ByteCursor section = at(sections + 40 * index + 12);
      const std::uint64_t address = section.u32();
      const std::uint64_t size = section.u32();
      const std::uint64_t offset = section.u32();
      if (value - (is_offset ? offset : address) < size)
        return is_offset ? value - offset + address : value - address + offset;
    }
    return std::nullopt;
  }
  /// Each entry has a function's start, its end and the address of its description.
  [[nodiscard]] Bytes functions() const {
    ByteCursor directory = at(header_ + 160);
    const auto start = convert(directory.u32(), false);
    return start ? at(*start).take(directory.u32()) : Bytes();
  }

 private:
  Bytes bytes_;
  std::uint64_t header_;
};

/// The tables say nothing of epilogues, which have one form. Returns how many registers are still to be popped.
std::optional<std::int32_t> pops_before_return(ByteCursor code) {
  for (std::int32_t pops = 0; code.left() >= 3; ++pops) {
    unsigned byte = code.u8();
    const bool is_wide = byte == 0x48;
    if (byte == 0x41 || is_wide) byte = code.u8();
    const bool jumps_away = byte == 0xff && (is_wide || pops > 0) && (code.u8() & 0x38U) == 0x20;
    if (byte == 0xc3 || jumps_away || (byte == 0xe9 && pops > 0)) return pops;
    if (byte < 0x58 || byte > 0x5f) break;
  }
  return std::nullopt;
}

}  // namespace

std::optional<FrameRow> find_pe_row(Bytes file, std::uint64_t offset) {
  enum Operation : std::uint8_t { kPush, kLargeAllocation, kSmallAllocation };
  constexpr std::array<std::uint8_t, 8> kDwarfNumbers{0, 2, 1, 3, 7, 6, 4, 5};
  if (!as_text(file).starts_with("MZ")) return std::nullopt;
  const PeFile pe(file);
  const auto address = pe.is_for_x86_64() ? pe.convert(offset, true) : std::nullopt;
  const Bytes table = address ? pe.functions() : Bytes();
  const auto field = [&](std::size_t entry, std::size_t index) {
    return load<std::uint32_t>(&table[12 * entry + 4 * index], std::endian::little);
  };
  const auto entries = std::views::iota(std::size_t{0}, table.size() / 12);
  const auto entry =
      std::ranges::partition_point(entries, [&](std::size_t index) { return field(index, 1) <= address; });
  const auto description =
      entry == entries.end() || field(*entry, 0) > address ? std::nullopt : pe.convert(field(*entry, 2), false);
  if (!address || !description) return std::nullopt;

  // The steps of the prologue are listed from the last.
  std::int32_t size = 0;
  std::vector<std::pair<unsigned, std::int32_t>> pushes;
  for (ByteCursor steps = pe.at(*description + 4).split(std::uint64_t{2} * pe.at(*description + 2).u8());
       !steps.empty();) {
    const bool is_done = steps.u8() <= *address - field(*entry, 0);
    const unsigned step = steps.u8();
    const unsigned operand = step >> 4U;
    const unsigned operation = step & 15U;
    if (operation > kSmallAllocation || (operation == kLargeAllocation && operand != 0)) return std::nullopt;
    const unsigned words = operation == kPush ? 1 : operation == kSmallAllocation ? operand + 1 : steps.u16();
    if (is_done && operation == kPush) pushes.emplace_back(operand < 8 ? kDwarfNumbers.at(operand) : operand, size);
    if (is_done) size += static_cast<std::int32_t>(8 * words);
  }
  const auto pops = pops_before_return(pe.at(offset));
  FrameRow row{.cfa_register = kX86With64Bits.stack_pointer,
               .cfa_offset = 8 + (pops ? 8 * *pops : size),
               .return_address = kX86With64Bits.return_address};
  pushes.emplace_back(row.return_address, size);
  for (const auto& [number, place] : pushes)
    row.registers.at(number) = {.number = place - size - 8, .kind = RegisterRule::Kind::at_offset};
  return row;
}

}  // namespace perfsym::core
