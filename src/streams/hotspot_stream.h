#pragma once

#include <bit>
#include <concepts>
#include <string_view>

#include "base/text.h"
#include "base/text_buffer.h"
#include "recording/sample.h"

namespace perfsym::core {

/// The encoding of perfparser's stream: events with a little-endian size, and big-endian fields.
class HotspotStream {
 public:
  enum class Type : std::uint8_t {
    thread_start,
    thread_end,
    command,
    location,
    symbol,
    string,
    lost,
    features,
    error,
    progress,
    attributes = 11,
    context_switch,
    sample
  };
  /// UTF-16, where plain strings are bytes.
  struct Text {
    std::string_view utf8;
  };

  HotspotStream() { buffer.add({"QPERFSTREAM\0\x11\0\0\0", 16}); }

  template <class... Values>
  void event(Type type, const Values&... values) {
    begin(type);
    put(values...);
    end();
  }
  void begin(Type type) {
    start_ = buffer.size();
    put(std::uint32_t{0}, static_cast<std::uint8_t>(type));
  }
  template <class... Values>
  void put(const Values&... values) {
    (put_one(values), ...);
  }
  void end() {
    const std::size_t size = buffer.size() - start_;
    buffer.truncate(start_);
    store(buffer.extend(size), static_cast<std::uint32_t>(size - 4), std::endian::little);
  }

  TextBuffer buffer;

 private:
  template <std::unsigned_integral T>
  static void store(char* at, T value, std::endian order) {
    if (order != std::endian::native) value = byte_swapped(value);
    std::memcpy(at, &value, sizeof value);
  }
  template <std::integral T>
  void put_one(T value) {
    store(buffer.extend(sizeof value), static_cast<std::make_unsigned_t<T>>(value), std::endian::big);
  }
  void put_one(bool value) { put_one(static_cast<std::uint8_t>(value)); }
  void put_one(double value) { put_one(std::bit_cast<std::uint64_t>(value)); }
  void put_one(std::string_view bytes) {
    put_one(static_cast<std::uint32_t>(bytes.size()));
    buffer.add(bytes);
  }
  void put_one(const SampleId& id) { put(id.pid, id.tid, id.time, id.cpu < 0 || id.cpu > UINT16_MAX ? 0 : id.cpu); }
  void put_one(Text text) {
    std::u16string units;
    const std::string valid = printable(text.utf8);
    for (std::size_t at = 0; at < valid.size();) {
      const auto first = static_cast<std::uint8_t>(valid[at++]);
      const int length = std::countl_one(first);
      std::uint32_t code = first & (0x7fU >> length);
      for (int more = 1; more < length; ++more) code = code << 6U | (static_cast<std::uint8_t>(valid[at++]) & 0x3fU);
      if (code > 0xffff) units += static_cast<char16_t>(0xd7c0 + (code >> 10U));
      units += static_cast<char16_t>(code > 0xffff ? 0xdc00 + (code & 0x3ffU) : code);
    }
    put_one(static_cast<std::uint32_t>(2 * units.size()));
    for (const char16_t unit : units) put_one(static_cast<std::uint16_t>(unit));
  }

  std::size_t start_ = 0;
};

}  // namespace perfsym::core
