#pragma once

#include "elf/elf_file.h"

namespace perfsym::core {

/// The part of a file that one executable mapping showed.
struct MappedCode {
  FileOffset offset;
  std::uint64_t length = 0;
};

/// False for a separate debug file, whose code has addresses but no bytes.
bool has_code(const ElfFile& file);
/// False only if no loader would have mapped that part of this file as code.
bool could_be_mapped(const ElfFile& file, const MappedCode& code);
/// The address at which the mapping starts, from the segments in a separate debug file. Those have lost their offsets,
/// so there is none unless exactly one has the mapping's size.
std::optional<ElfAddress> address_by_debug_file(const ElfFile& debug_file, const MappedCode& code);

}  // namespace perfsym::core
