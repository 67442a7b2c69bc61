#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/input_stream.h"

namespace perfsym::core {

/// The opened files of a recording, before anything is known of their content.
struct RecordingFiles {
  /// `path` is a file, a pipe, a folder that perf wrote, or "-" for standard input.
  static RecordingFiles open(const std::string& path);

  std::string name;                     ///< For messages.
  File file;                            ///< If it is an uncompressed perf.data that allows seeking.
  std::unique_ptr<InputStream> stream;  ///< Otherwise.
  std::vector<File> parts;              ///< data.0, data.1 and so on.
  std::string folder;                   ///< Empty for a single file.
};

/// Whether these first bytes of a file are perf's, in either byte order.
bool has_recording_magic(Bytes start);

/// Copies the rest of `stream` to a scratch file. What a damaged stream gave before it failed is kept.
File spool(InputStream& stream, std::string& failure);

}  // namespace perfsym::core
