#pragma once

#include "cli/analysis.h"

namespace perfsym::core {

/// Packs the recording with the files that it needs, and says so. The ending of `path`, the name of `output`, chooses
/// the compression. Throws Error.
void archive_recording(Request input, const std::string& path, OutputFile& output);

}  // namespace perfsym::core
