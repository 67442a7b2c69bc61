#pragma once

#include <algorithm>
#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>

namespace perfsym::core {

using Bytes = std::span<const std::byte>;

inline std::string_view as_text(Bytes bytes) { return {reinterpret_cast<const char*>(bytes.data()), bytes.size()}; }
inline Bytes as_bytes(std::string_view text) { return {reinterpret_cast<const std::byte*>(text.data()), text.size()}; }

/// The text before the first NUL, or all of it.
inline std::string_view text_until_nul(Bytes bytes) {
  const std::string_view text = as_text(bytes);
  return text.substr(0, text.find('\0'));
}

/// The part of `[offset, offset + size)` that lies inside `bytes`.
inline Bytes clamped(Bytes bytes, std::uint64_t offset, std::uint64_t size = UINT64_MAX) {
  if (offset >= bytes.size()) return {};
  return bytes.subspan(offset, std::min<std::uint64_t>(size, bytes.size() - offset));
}

/// Starts to bring the byte at `address` into the cache. Any address will do.
inline void prefetch_at(const void* address) {
  __builtin_prefetch(address);
  asm volatile("");  // GCC drops the call of a function that does nothing but prefetch
}

/// For what is read once, and should not push tables out of the cache.
inline void prefetch_once(const void* address) {
  __builtin_prefetch(address, 0, 0);
  asm volatile("");
}

/// Waiting for memory is most of what reading a stack dump costs.
inline void prefetch(Bytes bytes) {
  for (std::size_t at = 0; at < bytes.size(); at += 64) prefetch_once(&bytes[at]);
}

template <std::unsigned_integral T>
constexpr T byte_swapped(T value) {
  if constexpr (sizeof(T) == 8) return __builtin_bswap64(value);
  if constexpr (sizeof(T) == 4) return __builtin_bswap32(value);
  if constexpr (sizeof(T) == 2) return __builtin_bswap16(value);
  return value;
}

/// An unaligned read. The caller has checked the bounds.
template <std::unsigned_integral T>
T load(const std::byte* at, std::endian order = std::endian::native) {
  T value;
  std::memcpy(&value, at, sizeof value);
  return order == std::endian::native ? value : byte_swapped(value);
}

/// Unaligned 64-bit words in either byte order.
class Words {
 public:
  Words() = default;
  Words(Bytes bytes, std::endian order) : data_(bytes.data()), size_(bytes.size() / 8), order_(order) {}

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  std::uint64_t operator[](std::size_t index) const { return load<std::uint64_t>(data_ + index * 8, order_); }

 private:
  const std::byte* data_ = nullptr;
  std::size_t size_ = 0;
  std::endian order_ = std::endian::native;
};

/// In this machine's byte order.
template <std::integral... Numbers>
void append_numbers(std::string& bytes, Numbers... numbers) {
  (bytes.append(reinterpret_cast<const char*>(&numbers), sizeof(numbers)), ...);
}

/// Seven bits to a byte, from the lowest.
inline void append_uleb(std::string& bytes, std::uint64_t value) {
  for (; value >= 0x80; value >>= 7U) bytes += static_cast<char>(value | 0x80U);
  bytes += static_cast<char>(value);
}

}  // namespace perfsym::core
