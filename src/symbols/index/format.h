#pragma once

#include <libdeflate.h>

#include "base/bytes.h"

/// An index holds the answers of a file's DWARF for all its addresses, and is read where it is mapped.
///
/// It is a series of records, and then the offset of the directory in 4 bytes. A record is the CRC-32 of its body, the
/// body's size, and the body; so only what is used need be checked. Numbers are ULEB128 unless a size is given, and a
/// record is referred to by its offset.
///
/// - A name is its text.
/// - A file is the size of its MD5, that, and its path. It is referred to by its place in the directory, from 1.
/// - A function is its name, line, declaring entry, file and enclosing function's name; then 0 if its tail calls are
///   not known, or else 1 and each call's end, target name and target address.
/// - A stretch is its unit, and then for each change: its distance from the one before; the row's file, line, column
///   and discriminator; how many scopes stay and how many are new; and each new one's function, and the file, line and
///   column of its call.
/// - The directory is the number of stretches, their starts in 8 bytes each, their records in 4, and those of the
/// files.
namespace perfsym::core::debug_index {

/// Part of an entry's name. It changes with the format, and with what the DWARF reader answers.
inline constexpr unsigned kVersion = 1;

/// In place of a stretch's record, which never lies so early.
inline constexpr std::uint32_t kNoFrames = 0;
inline constexpr std::uint32_t kNotIndexed = 1;

inline std::uint32_t checksum(Bytes bytes, std::uint32_t earlier = 0) {
  return libdeflate_crc32(earlier, bytes.data(), bytes.size());
}

}  // namespace perfsym::core::debug_index
