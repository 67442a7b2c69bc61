#pragma once

#include "archive/tar.h"
#include "files/file_finder.h"
#include "recording/recording_files.h"

namespace perfsym::core {

/// Writes the recording and every file that `finder` has found, and returns how many those are. The recording must
/// allow seeking. Throws Error.
std::size_t write_archive(const RecordingFiles& recording, const FileFinder& finder,
                          const std::map<std::string, std::uint64_t>& rewritten_files, TarWriter& writer);

}  // namespace perfsym::core
