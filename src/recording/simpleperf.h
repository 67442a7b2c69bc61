#pragma once

#include "base/byte_cursor.h"
#include "recording/metadata.h"

/// The feature sections that Android's recorder adds. These functions throw CorruptInput.
namespace perfsym::core::simpleperf {

void read_files(ByteCursor cursor, Metadata& metadata);
/// The later, protobuf form of `read_files`.
void read_file_messages(ByteCursor cursor, Metadata& metadata);
void read_info(ByteCursor cursor, Metadata& metadata);

}  // namespace perfsym::core::simpleperf
