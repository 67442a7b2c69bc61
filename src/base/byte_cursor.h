#pragma once

#include "base/bytes.h"

namespace perfsym::core {

[[noreturn]] void throw_truncated(std::uint64_t wanted, std::uint64_t left);

/// Reads untrusted bytes front to back. A read past the end throws CorruptInput.
class ByteCursor {
 public:
  ByteCursor() = default;
  ByteCursor(Bytes bytes, std::endian order) : at_(bytes.data()), end_(bytes.data() + bytes.size()), order_(order) {}
  ByteCursor(Bytes bytes, std::endian order, std::uint64_t offset) : ByteCursor(bytes, order) { skip(offset); }

  [[nodiscard]] std::size_t left() const { return static_cast<std::size_t>(end_ - at_); }
  [[nodiscard]] bool empty() const { return at_ == end_; }
  [[nodiscard]] const std::byte* position() const { return at_; }
  [[nodiscard]] Bytes rest() const { return {at_, end_}; }
  [[nodiscard]] std::endian order() const { return order_; }

  Bytes take(std::uint64_t size) {
    if (size > left()) [[unlikely]] {
      throw_truncated(size, left());
    }
    const Bytes taken{at_, static_cast<std::size_t>(size)};
    at_ += size;
    return taken;
  }

  /// Unlike `take(count * size)`, this cannot overflow.
  Bytes take(std::uint64_t count, std::uint64_t size) {
    std::uint64_t total = 0;
    return take(__builtin_mul_overflow(count, size, &total) ? UINT64_MAX : total);
  }

  void skip(std::uint64_t size) { take(size); }
  ByteCursor split(std::uint64_t size) { return {take(size), order_}; }
  Words words(std::uint64_t count) { return {take(count, 8), order_}; }

  std::uint8_t u8() { return read<std::uint8_t>(); }
  std::uint16_t u16() { return read<std::uint16_t>(); }
  std::uint32_t u32() { return read<std::uint32_t>(); }
  std::uint64_t u64() { return read<std::uint64_t>(); }
  std::int32_t s32() { return static_cast<std::int32_t>(u32()); }

  /// An unsigned number of up to 8 bytes.
  std::uint64_t sized(unsigned size) {
    if (size == 4) return u32();
    if (size == 8) return u64();
    return odd_sized(size);
  }

  std::uint64_t uleb() {
    const std::uint8_t first = u8();
    return first < 0x80 ? first : long_uleb(first);
  }

  std::int64_t sleb();

  /// Text up to a NUL, which is consumed too.
  std::string_view c_string();

 private:
  template <std::unsigned_integral T>
  T read() {
    return load<T>(take(sizeof(T)).data(), order_);
  }

  std::uint64_t odd_sized(unsigned size);
  std::uint64_t long_uleb(std::uint8_t first);

  const std::byte* at_ = nullptr;
  const std::byte* end_ = nullptr;
  std::endian order_ = std::endian::native;
};

}  // namespace perfsym::core
