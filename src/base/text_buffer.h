#pragma once

#include <fmt/format.h>

#include <array>
#include <bit>
#include <charconv>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string_view>

#include "base/output_file.h"

namespace perfsym::core {

/// Fills 16 characters, with spaces in front.
inline void write_padded_hex(char* text, std::uint64_t value) {
  // Eight digits at once, each in a byte, the last in the lowest.
  const auto digits_of = [](std::uint64_t half) {
    constexpr std::uint64_t kEachByte = 0x0101010101010101;
    half = (half | half << 16U) & 0x0000ffff0000ffff;
    half = (half | half << 8U) & 0x00ff00ff00ff00ff;
    half = (half | half << 4U) & 0x0f * kEachByte;
    const std::uint64_t is_letter = (half + 6 * kEachByte) >> 4U & kEachByte;
    half += '0' * kEachByte + ('a' - '0' - 10) * is_letter;
    return std::endian::native == std::endian::little ? __builtin_bswap64(half) : half;
  };
  const std::array digits{digits_of(value >> 32U), digits_of(value & UINT32_MAX)};
  std::memcpy(text, digits.data(), 16);
  for (int at = std::countl_zero(value | 1U) / 4; at-- > 0;) text[at] = ' ';
}

/// Text that grows at its end. The methods for numbers are for the lines that are written by the million.
/// Threads fill buffers side by side, so each has a cache line of its own.
class alignas(64) TextBuffer {
 public:
  [[nodiscard]] std::string_view view() const { return {data_.get(), size_}; }
  [[nodiscard]] std::size_t size() const { return size_; }
  void clear() { size_ = 0; }
  void truncate(std::size_t size) { size_ = size; }

  void add(char c) { *extend(1) = c; }
  void add(std::string_view text) {
    if (!text.empty()) std::memcpy(extend(text.size()), text.data(), text.size());
  }

  void add_right_aligned(std::string_view text, std::size_t width, char fill = ' ') {
    if (text.size() < width) std::memset(extend(width - text.size()), fill, width - text.size());
    add(text);
  }

  template <std::integral T>
  void add_decimal(T value, std::size_t width = 0, char fill = ' ') {
    char digits[24];
    add_right_aligned({digits, std::to_chars(digits, std::end(digits), value).ptr}, width, fill);
  }

  void add_hex(std::uint64_t value, std::size_t width = 0) {
    char digits[16];
    add_right_aligned({digits, std::to_chars(digits, std::end(digits), value, 16).ptr}, width);
  }

  template <class... Arguments>
  void print(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    add(fmt::format(format, std::forward<Arguments>(arguments)...));
  }

  /// Adds `count` characters for the caller to fill.
  char* extend(std::size_t count) {
    if (count > capacity_ - size_) [[unlikely]] {
      grow(count);
    }
    size_ += count;
    return data_.get() + size_ - count;
  }

 private:
  [[gnu::noinline]] void grow(std::size_t count) {
    capacity_ = std::bit_ceil(size_ + count + 255);
    auto larger = std::make_unique_for_overwrite<char[]>(capacity_);
    if (size_ > 0) std::memcpy(larger.get(), data_.get(), size_);
    data_ = std::move(larger);
  }

  std::unique_ptr<char[]> data_;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

/// Writes and empties `text` once it is worth a system call.
inline void write_if_large(TextBuffer& text, OutputFile& output) {
  if (text.size() < std::size_t{128} << 10U) return;
  output.write(text.view());
  text.clear();
}

}  // namespace perfsym::core
