#pragma once

#include <algorithm>
#include <optional>
#include <string>

#include "base/bytes.h"

namespace perfsym::core {

/// What a linker stamps on one build of a file. Empty when unknown.
class BuildId {
 public:
  BuildId() = default;
  explicit BuildId(Bytes bytes);

  /// The id in the first NT_GNU_BUILD_ID entry of a run of ELF notes.
  static BuildId from_notes(Bytes notes, std::endian order);

  /// None if these are not pairs of hexadecimal digits.
  static std::optional<BuildId> from_hex(std::string_view digits);

  [[nodiscard]] bool empty() const { return bytes_.empty(); }
  [[nodiscard]] Bytes bytes() const { return as_bytes(bytes_); }
  [[nodiscard]] std::string hex() const;

  /// Whether this recorded id denotes `actual`. perf cuts ids to 20 bytes, and old versions pad shorter ones.
  [[nodiscard]] bool denotes(const BuildId& actual) const;

  friend bool operator==(const BuildId&, const BuildId&) = default;

 private:
  std::string bytes_;
};

}  // namespace perfsym::core
