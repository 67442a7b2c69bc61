#pragma once

#include "elf/elf_file.h"
#include "unwind/frame_row.h"

namespace perfsym::core {

/// From a file's .sframe section of version 1 to 3. Throws CorruptInput.
std::optional<FoundRow> find_sframe_row(const ElfFile& file, ElfAddress address, const Architecture& architecture);

}  // namespace perfsym::core
