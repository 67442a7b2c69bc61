#pragma once

#include "base/string_pool.h"
#include "elf/elf_file.h"
#include "elf/symbol_table.h"

namespace perfsym::core {

/// The section of PLT entries that holds `address`, or null.
const Section* plt_section_at(const ElfFile& file, ElfAddress address);

/// Names each PLT entry `function@plt`, after the relocation of the slot that it jumps through. Linkers differ in the
/// order and size of entries, so the instructions are read. `debug_file`, if not null, may name indirect functions.
SymbolTable read_plt_symbols(const ElfFile& file, const ElfFile* debug_file, StringPool& names);

}  // namespace perfsym::core
