#include "elf/bare_file.h"

#include <map>

#include "base/byte_cursor.h"

namespace perfsym::core {

std::vector<Section> sections_from_segments(const ElfFile& file) {
  const Segment* dynamic = file.segment_of_type(PT_DYNAMIC);
  if (dynamic == nullptr) return {};
  std::map<std::uint64_t, std::uint64_t> tags;
  const unsigned word = file.word_size();
  for (ByteCursor cursor(clamped(file.bytes(), dynamic->offset.value, dynamic->file_size), file.order());
       cursor.left() >= std::size_t{2} * word;) {
    const std::uint64_t tag = cursor.sized(word);
    tags.emplace(tag, cursor.sized(word));
  }
  const Bytes symbols = file.bytes_at({tags[DT_SYMTAB]});
  const Bytes names = file.bytes_at({tags[DT_STRTAB]});
  if (tags[DT_SYMTAB] == 0 || symbols.empty() || names.empty()) return {};
  // Its size is not stated, but another table follows it.
  std::uint64_t size = symbols.size();
  for (const std::uint64_t tag : {DT_STRTAB, DT_HASH, DT_GNU_HASH, DT_VERSYM, DT_VERDEF, DT_VERNEED, DT_RELA, DT_REL}) {
    if (tags[tag] > tags[DT_SYMTAB]) size = std::min(size, tags[tag] - tags[DT_SYMTAB]);
  }
  const auto offset_of = [&](Bytes part) {
    return FileOffset{static_cast<std::uint64_t>(part.data() - file.bytes().data())};
  };
  std::vector<Section> sections{
      {},
      {.name = ".dynstr",
       .type = SHT_STRTAB,
       .offset = offset_of(names),
       .size = std::min<std::uint64_t>(names.size(), tags[DT_STRSZ])},
      {.name = ".dynsym", .type = SHT_DYNSYM, .offset = offset_of(symbols), .size = size, .link = 1}};
  for (const Segment& segment : file.segments()) {
    if (segment.type == PT_LOAD && segment.is_executable())
      sections.push_back(
          {".text", SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR, segment.address, segment.offset, segment.file_size});
  }
  return sections;
}

}  // namespace perfsym::core
