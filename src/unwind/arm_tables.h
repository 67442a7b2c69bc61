#pragma once

#include "elf/elf_file.h"
#include "unwind/frame_row.h"

namespace perfsym::core {

/// From the tables of 32-bit Arm's exception handling, .ARM.exidx and .ARM.extab. Throws CorruptInput.
std::optional<FoundRow> find_arm_row(const ElfFile& file, ElfAddress address);

}  // namespace perfsym::core
