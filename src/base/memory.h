#pragma once

#include <array>
#include <optional>

#include "base/bytes.h"

namespace perfsym::core {

/// The memory of a process at one moment: a live one that has stopped, or a core.
class Memory {
 public:
  virtual ~Memory() = default;
  /// Fills the start of `buffer` with as much as lies at `address`, and returns how much that is.
  [[nodiscard]] virtual std::size_t read(std::uint64_t address, std::span<std::byte> buffer) const = 0;

  template <std::unsigned_integral Number = std::uint64_t>
  [[nodiscard]] std::optional<Number> number_at(std::uint64_t address) const {
    std::array<std::byte, sizeof(Number)> bytes{};
    return read(address, bytes) == bytes.size() ? std::optional(load<Number>(bytes.data())) : std::nullopt;
  }
  /// Shorter if the memory ends.
  [[nodiscard]] std::string text_at(std::uint64_t address, std::size_t size) const {
    std::string text(size, '\0');
    text.resize(read(address, std::as_writable_bytes(std::span(text))));
    return text;
  }
};

}  // namespace perfsym::core
