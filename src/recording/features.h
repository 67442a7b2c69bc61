#pragma once

#include "base/byte_cursor.h"
#include "recording/metadata.h"

namespace perfsym::core {

/// Whether `read_feature` makes use of this feature section.
bool is_feature_used(unsigned feature);

/// Adds one feature section to `metadata`. Throws CorruptInput.
void read_feature(unsigned feature, Bytes content, Metadata& metadata);

/// An entry of the build id table, which is also a record of its own.
RecordedBuildId read_build_id(std::uint16_t misc, ByteCursor body);

}  // namespace perfsym::core
