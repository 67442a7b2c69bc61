#pragma once

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <utility>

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

/// Some parts of one.
class CopiedMemory : public Memory {
 public:
  [[nodiscard]] std::size_t read(std::uint64_t address, std::span<std::byte> buffer) const override {
    std::size_t done = 0;
    for (auto after = parts.upper_bound(address); after != parts.begin() && done < buffer.size();
         after = parts.upper_bound(address + done)) {
      const Bytes rest =
          clamped(as_bytes(std::prev(after)->second), address + done - std::prev(after)->first, buffer.size() - done);
      if (rest.empty()) break;
      std::ranges::copy(rest, &buffer[std::exchange(done, done + rest.size())]);
    }
    return done;
  }

  std::map<std::uint64_t, std::string> parts;
};

}  // namespace perfsym::core
