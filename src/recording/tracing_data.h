#pragma once

#include <bit>
#include <cstdint>
#include <map>
#include <optional>
#include <string_view>

#include "base/byte_cursor.h"

namespace perfsym::core {

/// The texts from tracefs that a recording with tracepoints carries. Views point into the given bytes.
struct TracingData {
  static constexpr std::string_view kMagic = "\x17\x08\x44tracing";

  /// A whole number at a fixed place in a payload.
  struct Number {
    /// Throws CorruptInput.
    [[nodiscard]] std::uint64_t in(Bytes payload, std::endian byte_order) const {
      return ByteCursor(payload, byte_order, offset).sized(size);
    }

    std::uint64_t offset = 0;
    unsigned size = 0;
  };
  struct Format {
    /// For the few fields that are read from every sample in the replay, where libtraceevent would take too long.
    [[nodiscard]] std::optional<Number> number(std::string_view field) const;

    std::string_view system;
    std::string_view name;
    std::string_view text;
  };

  /// Damaged data gives the formats that come before the damage.
  static TracingData read(std::string_view bytes);

  [[nodiscard]] const Format* format_with_id(std::uint64_t id) const;

  std::endian order = std::endian::native;
  unsigned long_size = 8;
  std::map<std::uint64_t, Format> formats;  ///< By id.
  std::string_view printk_formats;
};

}  // namespace perfsym::core
