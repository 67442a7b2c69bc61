#include "files/file_identity.h"

#include <fmt/format.h>

namespace perfsym::core {

std::string FileIdentity::distinction() const {
  std::string text = system.is_guest() ? fmt::format("guest {}", system.machine) : "host";
  // On some file systems, one file has another device in /proc/PID/maps than in the kernel's events.
  if (build_id.empty()) text += fmt::format(", device {:x}", inode.device);
  if (inode.number != 0) text += fmt::format(", inode {}", inode.number);
  if (is_inode_reused) text += fmt::format(", generation {}", inode.generation);
  if (is_32_bit_vdso) text += ", 32-bit";
  if (offset_in_zip) text += fmt::format(", at {:#x}", offset_in_zip->value);
  if (stamp) text += fmt::format(", state {} {} {}", stamp->inode.number, stamp->size, stamp->modified);
  return text;
}

}  // namespace perfsym::core
