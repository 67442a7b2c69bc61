#pragma once

#include <optional>

#include "base/memory.h"

namespace perfsym::core {

/// A copy of a thread's stack, from its stack pointer up. All supported architectures are little-endian.
struct StackMemory {
  [[nodiscard]] bool holds(std::uint64_t address, unsigned size) const {
    return bytes.size() >= size && address - start <= bytes.size() - size;
  }

  /// `size` is 4 or 8.
  [[nodiscard]] std::optional<std::uint64_t> read(std::uint64_t address, unsigned size) const {
    return holds(address, size) ? read_held(address, size) : read_elsewhere(address, size);
  }

  [[nodiscard]] std::uint64_t read_held(std::uint64_t address, unsigned size) const {
    const std::byte* at = bytes.data() + (address - start);
    return size == 8 ? load<std::uint64_t>(at, std::endian::little) : load<std::uint32_t>(at, std::endian::little);
  }

  [[nodiscard, gnu::noinline]] std::optional<std::uint64_t> read_elsewhere(std::uint64_t address, unsigned size) const {
    std::array<std::byte, 8> word{};
    if (rest == nullptr || size > word.size() || rest->read(address, std::span(word).first(size)) != size)
      return std::nullopt;
    return load<std::uint64_t>(word.data(), std::endian::little);
  }

  std::uint64_t start = 0;
  Bytes bytes;
  bool was_cut = false;          ///< The stack may go on past it.
  const Memory* rest = nullptr;  ///< What else there is of the process.
};

}  // namespace perfsym::core
