#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

namespace perfsym::core {

/// A positive number that follows from all that was added. Ids are stored data: their recipe never changes.
class ContentId {
 public:
  ContentId& add(std::uint64_t number) {
    state_ = (state_ ^ number) * 0xbf58476d1ce4e5b9;
    state_ = (state_ ^ state_ >> 31U) * 0x94d049bb133111eb;
    state_ ^= state_ >> 29U;
    return *this;
  }
  ContentId& add(std::string_view text) {
    std::uint64_t hash = 0xcbf29ce484222325;  // FNV-1a
    for (const char byte : text) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
    return add(hash);
  }
  [[nodiscard]] std::uint64_t value() const { return std::max<std::uint64_t>(state_ >> 1U, 1); }

 private:
  std::uint64_t state_ = 0x9e3779b97f4a7c15;
};

/// The same for one build of a file wherever it lies, and wherever it was mapped. `binary` is its build id, or else its
/// path. A kernel moves at each boot, so there `address` counts from the start of the function.
inline std::uint64_t frame_id(std::string_view binary, std::uint64_t address, std::uint32_t depth,
                              std::string_view name, std::string_view file, std::uint32_t line) {
  return (binary.empty() ? ContentId() : ContentId().add(binary))
      .add(address)
      .add(depth)
      .add(name)
      .add(file)
      .add(line)
      .value();
}

/// `callers` is 0 for an outermost frame.
inline std::uint64_t stack_id(std::uint64_t callers, std::uint64_t frame) {
  return ContentId().add(callers).add(frame).value();
}

}  // namespace perfsym::core
