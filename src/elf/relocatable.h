#pragma once

#include "elf/elf_file.h"

/// What the kernel does to a module when it loads it, as far as names and lines depend on it.
namespace perfsym::core {

/// A module's start-up code is loaded apart from its text, and counts from here.
inline constexpr ElfAddress kModuleInitText{std::uint64_t{1} << 29};
/// Sections that are not in a loaded module's text lie from here up, so that no sample can reach them.
inline constexpr ElfAddress kOutsideModuleText{std::uint64_t{1} << 30};

/// Gives each loaded section an address. The text starts at 0.
void lay_out_module(std::span<Section> sections);

/// The table of relocations for `target`, or null.
const Section* relocations_of(const ElfFile& file, const Section& target);

/// Applies those relocations that debug information needs to `content`, a copy of `target`.
void relocate(const ElfFile& file, const Section& target, std::span<std::byte> content);

}  // namespace perfsym::core
