#pragma once

#include <optional>
#include <string>

#include "base/address.h"
#include "base/build_id.h"
#include "base/file.h"

namespace perfsym::core {

inline constexpr std::string_view kVdsoPath = "[vdso]";
inline constexpr std::int32_t kHostMachine = -1;

/// The host or one guest, as far as finding its files goes.
struct FileSystem {
  friend bool operator==(const FileSystem&, const FileSystem&) = default;
  [[nodiscard]] bool is_guest() const { return machine != kHostMachine; }

  std::int32_t machine = kHostMachine;
  std::string guest_root;  ///< Empty if the user gave none.
};

/// All that is known of a mapped file before any copy is opened. The catalog, the finder and archives all go by it.
struct FileIdentity {
  /// What tells it from other files of its path and build id.
  [[nodiscard]] std::string distinction() const;

  std::string path;
  FileSystem system;
  /// With an inode, this is from the header: the recorder read it at its end, from whatever then lay at the path.
  BuildId build_id;
  Inode inode;
  bool is_inode_reused = false;           ///< An earlier file of the recording had this path and number.
  bool path_held_several_builds = false;  ///< The header lists them, and does not say which this is.
  bool is_32_bit_vdso = false;
  std::optional<FileOffset> offset_in_zip;
  bool is_recorded = false;        ///< If not, a program has asked for it, and may map it in any way.
  std::optional<FileStamp> stamp;  ///< Of the file at its path when that program asked.
  std::int32_t pid = -1;           ///< A process that mapped it, and may still have it.
};

}  // namespace perfsym::core
