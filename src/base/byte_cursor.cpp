#include "base/byte_cursor.h"

#include <fmt/format.h>

#include "base/error.h"

namespace perfsym::core {

void throw_truncated(std::uint64_t wanted, std::uint64_t left) {
  throw CorruptInput(fmt::format("a field needs {} bytes where {} are left", wanted, left));
}

std::uint64_t ByteCursor::odd_sized(unsigned size) {
  if (size > 8) throw CorruptInput(fmt::format("a number has {} bytes", size));
  const Bytes bytes = take(size);
  std::uint64_t value = 0;
  for (unsigned i = 0; i < size; ++i) {
    value = value << 8 | std::to_integer<std::uint64_t>(bytes[order_ == std::endian::big ? i : size - 1 - i]);
  }
  return value;
}

std::uint64_t ByteCursor::long_uleb(std::uint8_t first) {
  std::uint64_t value = first & 0x7f;
  for (std::uint64_t shift = 7;; shift += 7) {
    const std::uint8_t byte = u8();
    if (shift < 64) value |= std::uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) return value;
  }
}

std::int64_t ByteCursor::sleb() {
  std::uint64_t value = 0;
  for (std::uint64_t shift = 0;;) {
    const std::uint8_t byte = u8();
    if (shift < 64) value |= std::uint64_t{byte & 0x7fU} << shift;
    shift += 7;
    if (byte < 0x80) {
      if (shift < 64 && (byte & 0x40) != 0) value |= UINT64_MAX << shift;
      return static_cast<std::int64_t>(value);
    }
  }
}

std::string_view ByteCursor::c_string() {
  const std::string_view text = text_until_nul(rest());
  skip(text.size() + 1);
  return text;
}

}  // namespace perfsym::core
