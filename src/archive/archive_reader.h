#pragma once

#include "files/file_finder.h"
#include "recording/recording_files.h"

namespace perfsym::core {

struct ArchiveContent {
  RecordingFiles recording;
  std::map<FileRequest, FoundFile> files;
  std::string guest_mount;
  std::map<std::string, std::uint64_t> rewritten_files;
};

/// Whether the stream, which stays unread, holds a tar file.
bool is_archive(InputStream& stream);

/// Members go into scratch files that have no names, so their own names cannot make anything be written anywhere.
/// Throws Error.
ArchiveContent read_archive(InputStream& stream);

}  // namespace perfsym::core
