#pragma once

#include "files/file_finder.h"
#include "image/image.h"
#include "symbols/dwarf/unit.h"

namespace perfsym::core {

/// `suffix` is ".dwo" for the sections of a split unit. Throws CorruptInput.
dwarf::Sections dwarf_sections(const ElfFile& file, std::string_view suffix = "");

bool needs_supplement(const ElfFile& debug_file);
/// The file into which dwz has moved what several share. Null, with a warning, if it is not found. Throws CorruptInput.
const ElfFile* find_supplement(const Image& image, const ElfFile& debug_file, FileFinder& finder);

/// Finds the other files that an image's DWARF is spread over. Safe on any thread; throws CorruptInput.
class CompanionFiles {
 public:
  CompanionFiles(const Image& image, const ElfFile& debug_file, FileFinder& finder)
      : image_(image), debug_file_(debug_file), finder_(finder) {}

  /// What dwz has moved out, or null.
  [[nodiscard]] const dwarf::UnitList* supplement() const;
  /// The .dwo file or part of a .dwp that has the entries of `skeleton`, or null.
  [[nodiscard]] std::unique_ptr<dwarf::UnitList> split_units(const dwarf::Unit& skeleton) const;

 private:
  [[nodiscard]] const ElfFile* find_package() const;
  [[nodiscard]] const ElfFile* find_split_file(const dwarf::Unit& skeleton, std::uint64_t id) const;

  const Image& image_;
  const ElfFile& debug_file_;
  FileFinder& finder_;
  Lazy<std::unique_ptr<dwarf::UnitList>> supplement_;
  Lazy<const ElfFile*> package_;
};

/// The unit of this id, or null.
const dwarf::Unit* find_split_unit(const dwarf::UnitList& list, std::uint64_t id);

}  // namespace perfsym::core
