#pragma once

#include "files/file_finder.h"
#include "files/file_identity.h"

namespace perfsym::core {

/// A binary whose debug information is wanted.
struct DebugOwner {
  const ElfFile& binary;
  std::string_view image_name;
  std::string recorded_path;
  std::vector<std::string> roots;  ///< Folders that stand for /.
};

/// The file that has the DWARF of a binary: itself, a separate one, or null.
const ElfFile* find_debug_file(FileFinder& finder, const DebugOwner& owner);
/// The separate debug file of a binary that was not found, or null.
const ElfFile* find_orphaned_debug_file(FileFinder& finder, const FileIdentity& identity, const std::string& root);

}  // namespace perfsym::core
