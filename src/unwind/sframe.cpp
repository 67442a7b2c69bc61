#include "unwind/sframe.h"

#include "base/error.h"
#include "base/sorted_search.h"

namespace perfsym::core {
namespace {

struct SframeHeader {
  std::uint8_t version = 0;
  bool counts_from_field = false;  ///< Else a function's address counts from the section.
  std::int8_t fixed_return_offset = 0;
  std::uint32_t function_count = 0;
  std::uint64_t functions = 0;
  std::uint64_t rows = 0;
};

std::optional<SframeHeader> read_sframe_header(ByteCursor cursor) {
  constexpr std::uint16_t kMagic = 0xdee2;
  constexpr std::uint64_t kSize = 28;
  if (cursor.u16() != kMagic) throw CorruptInput("the SFrame header is damaged");
  SframeHeader header{.version = cursor.u8()};
  const std::uint8_t flags = cursor.u8();
  const bool is_sorted = (flags & 1U) != 0;
  if (header.version < 1 || header.version > 3 || !is_sorted) return std::nullopt;
  header.counts_from_field = (flags & 4U) != 0;
  cursor.skip(2);  // ABI, fixed offset of the frame pointer
  header.fixed_return_offset = static_cast<std::int8_t>(cursor.u8());
  const std::uint64_t end = kSize + cursor.u8();
  header.function_count = cursor.u32();
  cursor.skip(8);  // the number and size of the rows
  header.functions = end + cursor.u32();
  header.rows = end + cursor.u32();
  return header;
}

FrameRow read_sframe_row(std::uint8_t form, ByteCursor offsets, const SframeHeader& header,
                         const Architecture& architecture) {
  const unsigned size = 1U << (form >> 5U & 3U);
  const auto next = [&] {
    return static_cast<std::int32_t>(static_cast<std::int64_t>(offsets.sized(size) << (64 - 8 * size)) >>
                                     (64 - 8 * size));
  };
  const auto saved_at = [](std::int32_t offset) {
    return RegisterRule{.number = offset, .kind = RegisterRule::Kind::at_offset};
  };
  FrameRow row{.cfa_register = (form & 1U) != 0 ? architecture.stack_pointer : architecture.frame_pointer,
               .return_address = architecture.return_address};
  if (offsets.empty()) {
    row.registers[row.return_address].kind = RegisterRule::Kind::undefined;
    return row;
  }
  row.cfa_offset = next();
  if (header.fixed_return_offset != 0) {
    row.registers[row.return_address] = saved_at(header.fixed_return_offset);
  } else if (!offsets.empty()) {
    row.registers[row.return_address] = saved_at(next());
  }
  if (!offsets.empty()) row.registers[architecture.frame_pointer] = saved_at(next());
  return row;
}

}  // namespace

std::optional<FoundRow> find_sframe_row(const ElfFile& file, ElfAddress address, const Architecture& architecture) {
  const Section* section = file.section(".sframe");
  const auto at = [&](std::uint64_t offset) { return ByteCursor(file.stored_bytes(*section), file.order(), offset); };
  const auto header = section == nullptr || section->size == 0 ? std::nullopt : read_sframe_header(at(0));
  if (!header) return std::nullopt;
  constexpr std::array<std::uint64_t, 4> kEntrySizes{0, 17, 20, 16};  // by version
  const bool is_third = header->version == 3;
  const auto entry = [&](std::uint64_t index) { return header->functions + index * kEntrySizes.at(header->version); };
  const auto start_of = [&](std::uint64_t index) {
    const ElfAddress origin = section->address + (header->counts_from_field ? entry(index) : 0);
    return is_third ? origin + at(entry(index)).u64() : origin + at(entry(index)).s32();
  };
  const std::size_t count =
      count_leading(header->function_count, [&](std::size_t index) { return start_of(index) <= address; });
  if (count == 0) return std::nullopt;
  ByteCursor function = at(entry(count - 1) + (is_third ? 8 : 4));
  const Symbol extent{{}, start_of(count - 1), function.u32()};
  ByteCursor rows = at(header->rows + function.u32());
  const std::uint32_t row_count = is_third ? rows.u16() : function.u32();
  const std::uint8_t kind = (is_third ? rows : function).u8();
  const bool is_flexible = is_third && (rows.u8() & 0x1fU) != 0;  // its rows have a form that is not read
  const bool is_signal_frame = is_third && (kind & 0x80U) != 0;
  if (is_third) rows.skip(1);
  const bool repeats = (kind & 0x10U) != 0;  // as in a PLT, which has rules of its own here
  if (address - extent.start >= extent.size || repeats || (kind & 0xfU) > 2) return std::nullopt;

  std::optional<FoundRow> found;
  for (std::uint32_t index = 0;
       !is_flexible && index < row_count && rows.sized(1U << (kind & 0xfU)) <= address - extent.start; ++index) {
    const std::uint8_t form = rows.u8();
    found = {read_sframe_row(form, rows.split((form >> 1U & 0xfU) << (form >> 5U & 3U)), *header, architecture),
             ".sframe", extent};
  }
  // No guess leads through a signal's frame, so one without rows ends the stack.
  if (is_signal_frame && !found) found = {{}, ".sframe", extent};
  if (is_signal_frame) found->row.is_signal_frame = true;
  return found;
}

}  // namespace perfsym::core
