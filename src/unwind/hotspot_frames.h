#pragma once

#include "unwind/frame_row.h"

namespace perfsym::core {

/// HotSpot's compilers for x86-64 write no unwind tables and usually keep no frame pointer, but they make and leave
/// each frame in one of a few ways. `code` is a whole method or stub. None if it starts in another way.
std::optional<FrameRow> find_hotspot_row(Bytes code, std::uint64_t offset);

}  // namespace perfsym::core
