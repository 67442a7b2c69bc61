#pragma once

#include <fmt/core.h>

#include <bit>
#include <charconv>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string_view>

namespace perfsym::core {

/// Fills 16 characters, with spaces in front.
inline void write_padded_hex(char* text, std::uint64_t value) {
  std::memset(text, ' ', 16);
  char* at = text + 16;
  do {
    *--at = "0123456789abcdef"[value & 15U];
    value >>= 4U;
  } while (value != 0);
}

/// Text that grows at its end. The methods for numbers are for the lines that are written by the million.
class TextBuffer {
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

  void add_left_aligned(std::string_view text, std::size_t width) {
    add(text);
    if (text.size() < width) std::memset(extend(width - text.size()), ' ', width - text.size());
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

}  // namespace perfsym::core
