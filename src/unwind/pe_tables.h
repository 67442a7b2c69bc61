#pragma once

#include "unwind/frame_row.h"

namespace perfsym::core {

/// From the exception table of a PE file for x86-64, for the code at an offset in that file. None also for a function
/// that has a frame of varying size. Throws CorruptInput.
std::optional<FrameRow> find_pe_row(Bytes file, std::uint64_t offset);

}  // namespace perfsym::core
