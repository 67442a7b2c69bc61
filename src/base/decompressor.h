#pragma once

#include <memory>
#include <optional>

#include "base/blob.h"
#include "base/bytes.h"

namespace perfsym::core {

enum class Compression : std::uint8_t { gzip, xz, zstd };

inline constexpr std::size_t kCompressionMagicSize = 6;
std::optional<Compression> detect_compression(Bytes start);

/// Decodes a stream that arrives in pieces. Streams that were joined end to end count as one.
class Decompressor {
 public:
  virtual ~Decompressor() = default;
  static std::unique_ptr<Decompressor> create(Compression format);

  /// Consumes the front of `input` and returns how much of `output` it filled. Throws CorruptInput.
  virtual std::size_t decode(Bytes& input, std::span<std::byte> output) = 0;
  /// Whether the input so far ends where a stream ends.
  [[nodiscard]] virtual bool is_complete() const = 0;
};

/// These decode a whole buffer whose size is known, as in an ELF section. They throw CorruptInput.
Blob inflate_zlib(Bytes input, std::uint64_t size);
Blob inflate_zstd(Bytes input, std::uint64_t size);

}  // namespace perfsym::core
