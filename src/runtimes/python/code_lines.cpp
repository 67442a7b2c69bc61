#include "runtimes/python/code_lines.h"

#include <utility>

#include "base/byte_cursor.h"

namespace perfsym::core {
namespace {

/// In groups of six bits, from the lowest; the sign is the last bit.
std::uint32_t read_signed(ByteCursor& cursor) {
  std::uint32_t value = 0;
  for (unsigned shift = 0, byte = 64; (byte & 64U) != 0 && shift < 32; shift += 6) {
    byte = cursor.u8();
    value |= (byte & 63U) << shift;
  }
  return (value & 1U) != 0 ? -(value >> 1U) : value >> 1U;
}

}  // namespace

CodeLines::CodeLines(unsigned minor, Bytes table, std::uint32_t first_line) {
  enum Form : std::uint8_t { kSameLine = 10, kNoColumns = 13, kNoLine = 15 };
  std::uint32_t line = first_line;
  for (ByteCursor cursor(table, std::endian::little); !cursor.empty();) {
    const unsigned head = cursor.u8();
    if (minor < 11) {
      // A length in bytes, and a step that 3.9 makes after it and 3.10 before it.
      const auto step = static_cast<std::int8_t>(cursor.u8());
      const bool has_line = minor == 9 || step != INT8_MIN;
      const std::uint32_t before = std::exchange(line, has_line ? line + step : line);
      add(head, minor == 9 ? before : has_line ? line : 0);
    } else if (head >= 128) {  // the other bytes are columns
      const unsigned form = head >> 3U & 15U;
      if (form > kSameLine && form != kNoLine) line += form < kNoColumns ? form - kSameLine : read_signed(cursor);
      add(std::uint64_t{2} * ((head & 7U) + 1), form == kNoLine ? 0 : line);
    }
  }
  if (minor == 9) add(UINT32_MAX, line);
}

std::optional<std::uint32_t> CodeLines::at(std::uint64_t instruction) const {
  const auto run = std::ranges::upper_bound(runs_, 2 * instruction, {}, &decltype(runs_)::value_type::first);
  return run == runs_.end() ? std::nullopt : std::optional(run->second);
}

}  // namespace perfsym::core
