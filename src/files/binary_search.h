#pragma once

#include "elf/mapped_code.h"
#include "files/file_finder.h"
#include "files/file_identity.h"
#include "files/this_machine.h"

namespace perfsym::core {

struct FoundBinary {
  const Search* search = nullptr;
  std::string root;                ///< The folder that stands for the / of the process that mapped it.
  bool is_root_private = false;    ///< That is the root of a live process in a container or a chroot.
  bool is_build_id_wrong = false;  ///< The recorder took the id from another file at the same path.
};

/// Looks wherever a mapped file may still be, and checks each copy against all that is known of it. `code` is the
/// file's first executable mapping.
FoundBinary find_binary(FileFinder& finder, const RecordedSystem& system, const FileIdentity& identity,
                        const std::optional<MappedCode>& code);

}  // namespace perfsym::core
