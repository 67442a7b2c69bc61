#pragma once

#include <string_view>

#include "base/address.h"
#include "image/image.h"

namespace perfsym::core {

/// A window onto an image: what an mmap made, or what later ones have left of it.
struct Mapping {
  [[nodiscard]] FileOffset offset_of(RuntimeAddress address) const { return offset + (address - start); }
  /// As /proc/PID/maps shows it: 0 where there is no file.
  [[nodiscard]] std::uint64_t file_offset() const {
    return image != nullptr && image->kind() != Image::Kind::file && offset.value == start.value ? 0 : offset.value;
  }
  /// The part in `[from, to)`, which keeps its own offsets.
  [[nodiscard]] Mapping part(RuntimeAddress from, RuntimeAddress to) const {
    Mapping piece = *this;
    piece.start = std::max(start, from);
    piece.end = std::min(end, to);
    piece.offset = offset_of(piece.start);
    return piece;
  }

  RuntimeAddress start;
  RuntimeAddress end;
  FileOffset offset;  ///< Of `start`. For anonymous memory and the kernel proper, this is the address itself.
  const Image* image = nullptr;
  std::string_view path;         ///< As recorded.
  std::uint32_t protection = 0;  ///< PROT_ bits.
  bool is_shared = false;
  std::uint64_t origin = 0;  ///< The number of the change that made it.
};

/// Such as "r-xp".
std::string permissions_of(const Mapping& mapping);

}  // namespace perfsym::core
