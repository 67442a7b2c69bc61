#pragma once

#include "elf/elf_file.h"

namespace perfsym::core {

/// For a file whose section headers were stripped: its code, and the dynamic symbols that the loader still needs.
std::vector<Section> sections_from_segments(const ElfFile& file);

}  // namespace perfsym::core
