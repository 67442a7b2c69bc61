#pragma once

#include "base/file.h"
#include "recording/damage.h"
#include "recording/metadata.h"

namespace perfsym::core {

inline constexpr std::size_t kPipeHeaderSize = 16;
inline constexpr std::size_t kFileHeaderSize = 104;
inline constexpr std::size_t kSectionEntrySize = 16;

/// Sets the byte order and the mode from the first bytes of a recording. Throws Error if it is none.
void read_signature(Bytes start, const std::string& name, Metadata& metadata);

/// How the records of a file end.
enum class DataEnd : std::uint8_t {
  as_declared,
  truncated,  ///< The file is shorter than its header says.
  undeclared  ///< The recorder died before it could write the size.
};

/// Reads the events and features of a recording that is not in pipe mode. Throws Error if no record could be read.
DataEnd read_file_header(const File& file, const std::string& name, Metadata& metadata, Damage& damage);

}  // namespace perfsym::core
