#pragma once

#include "elf/elf_file.h"

namespace perfsym::core::debug_index {

/// Passes the index of `file` to `write`, piece by piece. Units that are damaged or split off are marked as not
/// indexed. `supplement` is the file that dwz made, if there is one. Throws Error.
void write_index(const ElfFile& file, const ElfFile* supplement, const std::function<void(std::string_view)>& write);

}  // namespace perfsym::core::debug_index
