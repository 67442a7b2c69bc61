#include "elf/elf_file.h"

#include <fmt/format.h>
#include <gelf.h>

#include <mutex>

#include "base/byte_cursor.h"
#include "base/decompressor.h"
#include "base/error.h"
#include "base/limits.h"
#include "elf/bare_file.h"
#include "elf/relocatable.h"

namespace perfsym::core {
namespace {

using ElfHandle = std::unique_ptr<Elf, decltype(&elf_end)>;

/// libelf fills caches without locks, so each job takes a handle of its own.
ElfHandle open_handle(Bytes bytes) {
  static std::once_flag initialized;
  std::call_once(initialized, [] { elf_version(EV_CURRENT); });
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): libelf only reads the image
  ElfHandle elf(elf_memory(const_cast<char*>(as_text(bytes).data()), bytes.size()), elf_end);
  if (!elf || elf_kind(elf.get()) != ELF_K_ELF) throw CorruptInput("not an ELF file");
  return elf;
}

/// Calls `visit(data, index)` until it returns false.
template <class Visit>
void for_each_entry(const ElfFile& file, const Section& table, Elf_Type type, Visit visit) {
  const ElfHandle elf = open_handle(file.own_bytes());
  const std::size_t entry_size = gelf_fsize(elf.get(), type, 1, EV_CURRENT);
  const std::size_t size = entry_size == 0 ? 0 : file.stored_bytes(table).size() / entry_size * entry_size;
  if (size == 0) return;
  Elf_Data* data = elf_getdata_rawchunk(elf.get(), static_cast<std::int64_t>(table.offset - file.start()), size, type);
  for (int index = 0; data != nullptr && visit(data, index);) ++index;
}

bool is_gnu_compressed(const Section& section) { return section.name.starts_with(".zdebug_"); }

}  // namespace

const Segment* segment_holding(std::span<const Segment> segments, FileOffset offset) {
  const Segment* found = nullptr;
  for (const Segment& segment : segments) {
    if (segment.type != PT_LOAD || offset < segment.offset || offset - segment.offset >= segment.file_size) continue;
    if (segment.is_executable()) return &segment;
    if (found == nullptr) found = &segment;
  }
  return found;
}

ElfFile::ElfFile(std::shared_ptr<const Blob> content, std::string path, Bytes part)
    : content_(std::move(content)), own_bytes_(part.empty() ? content_->bytes() : part), path_(std::move(path)) {
  read_headers();
  if (is_relocatable()) lay_out_module(sections_);
  contents_ = std::make_unique<Lazy<Blob>[]>(sections_.size());
  for (const Section& section : sections_) {
    if (section.type == SHT_NOTE && build_id_.empty()) build_id_ = BuildId::from_notes(stored_bytes(section), order_);
  }
  for (const Segment& segment : segments_) {
    if (segment.type != PT_NOTE || !build_id_.empty()) continue;
    build_id_ = BuildId::from_notes(clamped(bytes(), segment.offset.value, segment.file_size), order_);
  }
}

void ElfFile::read_headers() {
  const ElfHandle elf = open_handle(own_bytes_);
  GElf_Ehdr header;
  if (gelf_getehdr(elf.get(), &header) == nullptr) throw CorruptInput("the ELF header is damaged");
  order_ = header.e_ident[EI_DATA] == ELFDATA2MSB ? std::endian::big : std::endian::little;
  word_size_ = header.e_ident[EI_CLASS] == ELFCLASS32 ? 4 : 8;
  machine_ = header.e_machine;
  type_ = header.e_type;
  entry_ = {header.e_machine == EM_ARM ? header.e_entry & ~std::uint64_t{1} : header.e_entry};  // 1 is Thumb

  GElf_Phdr program;
  for (int index = 0; gelf_getphdr(elf.get(), index, &program) != nullptr; ++index) {
    segments_.push_back({program.p_type,
                         program.p_flags,
                         start() + program.p_offset,
                         {program.p_vaddr},
                         program.p_filesz,
                         program.p_memsz,
                         program.p_align});
  }

  std::size_t names_index = 0;
  GElf_Shdr stored;
  Bytes names;
  if (elf_getshdrstrndx(elf.get(), &names_index) == 0 &&
      gelf_getshdr(elf_getscn(elf.get(), names_index), &stored) != nullptr) {
    names = clamped(own_bytes_, stored.sh_offset, stored.sh_size);
  }
  while (gelf_getshdr(elf_getscn(elf.get(), sections_.size()), &stored) != nullptr) {
    sections_.push_back({text_until_nul(clamped(names, stored.sh_name, 1024)),
                         stored.sh_type,
                         stored.sh_flags,
                         {stored.sh_addr},
                         start() + stored.sh_offset,
                         stored.sh_size,
                         stored.sh_link,
                         stored.sh_info,
                         stored.sh_addralign,
                         stored.sh_entsize});
  }
  if (header.e_shoff != 0 && header.e_shnum != 0 && header.e_shoff >= own_bytes_.size()) {
    throw CorruptInput(fmt::format("the file is cut short: its sections are listed at byte {}", header.e_shoff));
  }
  has_section_headers_ = sections_.size() > 1;
  if (!has_section_headers_) sections_ = sections_from_segments(*this);
}

std::uint32_t ElfFile::index_of_section_holding(ElfAddress address) const {
  const auto found = std::ranges::find_if(
      sections_, [&](const Section& section) { return section.is_code() && section.holds(address); });
  return found == sections_.end() ? SHN_UNDEF : static_cast<std::uint32_t>(found - sections_.begin());
}

const Segment* ElfFile::segment_of_type(std::uint32_t type) const {
  const auto found = std::ranges::find(segments_, type, &Segment::type);
  return found == segments_.end() ? nullptr : &*found;
}

const Section* ElfFile::section(std::string_view name) const {
  for (const Section& section : sections_) {
    const bool matches =
        section.name == name || (is_gnu_compressed(section) && section.name.substr(2) == name.substr(1));
    if (matches && section.type != SHT_NOBITS && section.size > 0) return &section;
  }
  return nullptr;
}

const Section* ElfFile::section_of_type(std::uint32_t type) const {
  const auto found = std::ranges::find(sections_, type, &Section::type);
  return found == sections_.end() ? nullptr : &*found;
}

Bytes ElfFile::stored_bytes(const Section& section) const {
  return section.type == SHT_NOBITS ? Bytes() : clamped(bytes(), section.offset.value, section.size);
}

Bytes ElfFile::content(const Section& section) const {
  const bool is_compressed = (section.flags & SHF_COMPRESSED) != 0 || is_gnu_compressed(section);
  if (!is_compressed && (!is_relocatable() || relocations_of(*this, section) == nullptr)) return stored_bytes(section);
  return contents_[&section - sections_.data()].get([&] { return transformed(section); }).bytes();
}

Blob ElfFile::inflate(const Section& section) const {
  constexpr std::uint32_t kZstd = 2;
  ByteCursor cursor(stored_bytes(section), order_);
  const std::uint32_t format = cursor.u32();
  cursor.skip(word_size_ - 4);
  const std::uint64_t size = cursor.sized(word_size_);
  cursor.skip(word_size_);  // alignment
  if (format == ELFCOMPRESS_ZLIB) return inflate_zlib(cursor.rest(), size);
  if (format == kZstd) return inflate_zstd(cursor.rest(), size);
  throw CorruptInput(fmt::format("unknown compression {}", format));
}

Bytes ElfFile::content(std::string_view name) const {
  const Section* found = section(name);
  return found == nullptr ? Bytes() : content(*found);
}

Blob ElfFile::transformed(const Section& section) const try {
  Blob copy;
  if ((section.flags & SHF_COMPRESSED) != 0) {
    copy = inflate(section);
  } else if (is_gnu_compressed(section)) {
    ByteCursor cursor(stored_bytes(section), std::endian::big, 4);  // "ZLIB"
    const std::uint64_t size = cursor.u64();
    copy = inflate_zlib(cursor.rest(), size);
  } else {
    copy = Blob::copy_of(stored_bytes(section));
  }
  evict(section);
  if (is_relocatable()) relocate(*this, section, copy.writable());
  return copy;
} catch (const CorruptInput& error) {
  throw CorruptInput(fmt::format("section {}: {}", section.name, error.what()));
}

std::optional<ElfAddress> ElfFile::address_of(FileOffset offset) const {
  if (const Segment* segment = segment_holding(segments_, offset)) return segment->address + (offset - segment->offset);
  if (segment_of_type(PT_LOAD) != nullptr) return std::nullopt;
  // Older versions of `perf inject --jit` write files without program headers.
  for (const Section& section : sections_) {
    if (section.is_code() && offset >= section.offset && offset - section.offset < section.size) {
      return section.address + (offset - section.offset);
    }
  }
  return std::nullopt;
}

Bytes ElfFile::bytes_at(ElfAddress address) const {
  for (const Segment& segment : segments_) {
    if (segment.type == PT_LOAD && address >= segment.address && address - segment.address < segment.file_size) {
      return clamped(clamped(bytes(), segment.offset.value, segment.file_size), address - segment.address);
    }
  }
  for (const Section& section : sections_) {
    if (section.is_code() && section.holds(address)) return clamped(stored_bytes(section), address - section.address);
  }
  return {};
}

std::vector<ElfSymbol> ElfFile::symbols(const Section& table) const {
  const Bytes names = table.link < sections_.size() && table.link != 0 ? stored_bytes(sections_[table.link]) : Bytes();
  std::vector<ElfSymbol> symbols;
  symbols.reserve(stored_bytes(table).size() / sizeof(Elf64_Sym));
  for_each_entry(*this, table, ELF_T_SYM, [&](Elf_Data* data, int index) {
    GElf_Sym stored;
    if (gelf_getsym(data, index, &stored) == nullptr) return false;
    if (is_relocatable() && stored.st_shndx < sections_.size())
      stored.st_value += sections_[stored.st_shndx].address.value;
    symbols.push_back({as_text(clamped(names, stored.st_name, limits::kNameLength)), stored.st_value, stored.st_size,
                       static_cast<std::uint8_t>(GELF_ST_TYPE(stored.st_info)),
                       static_cast<std::uint8_t>(GELF_ST_BIND(stored.st_info)), stored.st_shndx});
    // The index says nothing in a file with very many sections, or with none, nor for a function that a linker script
    // has placed.
    if (ElfSymbol& symbol = symbols.back();
        symbol.section != SHN_UNDEF && (!has_section_headers_ || symbol.section >= SHN_LORESERVE))
      symbol.section =
          symbol.type == STT_FUNC && !is_relocatable() ? index_of_section_holding({symbol.value}) : SHN_UNDEF;
    return true;
  });
  // The names lie in no order, so each would wait for memory.
  constexpr std::size_t kNamesAhead = 12;
  for (std::size_t index = 0; index < symbols.size(); ++index) {
    if (index + kNamesAhead < symbols.size()) prefetch(clamped(as_bytes(symbols[index + kNamesAhead].name), 0, 128));
    symbols[index].name = text_until_nul(as_bytes(symbols[index].name));
  }
  return symbols;
}

std::vector<Relocation> ElfFile::relocations(const Section& table) const {
  const bool has_addends = table.type == SHT_RELA;
  std::vector<Relocation> relocations;
  for_each_entry(*this, table, has_addends ? ELF_T_RELA : ELF_T_REL, [&](Elf_Data* data, int index) {
    GElf_Rela stored{};
    GElf_Rel plain{};
    if (has_addends ? gelf_getrela(data, index, &stored) == nullptr : gelf_getrel(data, index, &plain) == nullptr)
      return false;
    const std::uint64_t info = has_addends ? stored.r_info : plain.r_info;
    relocations.push_back({has_addends ? stored.r_offset : plain.r_offset,
                           static_cast<std::uint32_t>(GELF_R_TYPE(info)), static_cast<std::uint32_t>(GELF_R_SYM(info)),
                           has_addends ? std::optional(stored.r_addend) : std::nullopt});
    return true;
  });
  return relocations;
}

}  // namespace perfsym::core
