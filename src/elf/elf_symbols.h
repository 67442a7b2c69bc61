#pragma once

#include "base/hash_map.h"
#include "elf/elf_file.h"
#include "elf/symbol_table.h"

namespace perfsym::core {

/// The functions and objects of files that describe one binary, such as itself and its debug file. Of several names for
/// one address, the one that perf would print is kept. Null files are skipped.
SymbolTable read_elf_symbols(std::span<const ElfFile* const> files);

/// The value of the symbol of this name, aliases included.
std::optional<ElfAddress> find_elf_symbol(const ElfFile& file, std::string_view name);

/// The source files that symbol tables name for their local functions, by address. Null files are skipped.
HashMap<std::uint64_t, std::string_view> source_files_of_symbols(std::span<const ElfFile* const> files);

/// The file in MiniDebugInfo's section, or null. Throws Error.
std::unique_ptr<ElfFile> read_mini_debug_file(const ElfFile& file);

}  // namespace perfsym::core
