#pragma once

#include <compare>
#include <cstdint>

namespace perfsym::core {

/// A position in one coordinate system. Mixing systems does not compile.
template <class Tag>
struct Address {
  std::uint64_t value = 0;

  friend constexpr auto operator<=>(Address, Address) = default;
  friend constexpr Address operator+(Address a, std::uint64_t bytes) { return {a.value + bytes}; }
  friend constexpr Address operator-(Address a, std::uint64_t bytes) { return {a.value - bytes}; }
  friend constexpr std::uint64_t operator-(Address a, Address b) { return a.value - b.value; }
};

using RuntimeAddress = Address<struct RuntimeTag>;  ///< In the recorded process.
using FileOffset = Address<struct FileTag>;         ///< From the file's first byte.
using ElfAddress = Address<struct ElfTag>;          ///< As symbols and DWARF count.

/// Untrusted lengths must not wrap a range around the top of memory.
constexpr std::uint64_t saturating_add(std::uint64_t a, std::uint64_t b) { return a + b < a ? UINT64_MAX : a + b; }

constexpr std::uint64_t align_up(std::uint64_t value, std::uint64_t alignment) {
  return alignment <= 1 ? value : (value + alignment - 1) / alignment * alignment;
}

}  // namespace perfsym::core
