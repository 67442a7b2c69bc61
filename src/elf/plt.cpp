#include "elf/plt.h"

#include <fmt/format.h>

#include <bit>

#include "base/hash_map.h"

namespace perfsym::core {
namespace {

struct PltEntry {
  ElfAddress start;
  std::uint64_t slot = 0;
};

bool is_plt(const Section& section) {
  return section.is_code() && (section.name == ".plt" || section.name.starts_with(".plt.") || section.name == ".iplt");
}

/// By the addresses of their resolvers, which have symbols of their own there. The most public alias counts.
HashMap<std::uint64_t, std::string_view> indirect_functions(std::initializer_list<const ElfFile*> files) {
  const auto rank = [](std::string_view name) {
    return std::tuple(name.empty(), leading_underscores(name), ~name.size(), name);
  };
  HashMap<std::uint64_t, std::string_view> names;
  for (const ElfFile* file : files) {
    for (const std::uint32_t type : {SHT_SYMTAB, SHT_DYNSYM}) {
      const Section* table = file == nullptr ? nullptr : file->section_of_type(type);
      for (const ElfSymbol& symbol : table == nullptr ? std::vector<ElfSymbol>() : file->symbols(*table)) {
        if (symbol.type == STT_GNU_IFUNC && rank(symbol.name) < rank(names[symbol.value]))
          names[symbol.value] = symbol.name;
      }
    }
  }
  return names;
}

/// What the dynamic linker writes into each slot of the global offset table.
class Slots {
 public:
  Slots(const ElfFile& file, const ElfFile* debug_file) {
    std::optional<HashMap<std::uint64_t, std::string_view>> indirect;
    const Section* dynamic = file.section_of_type(SHT_DYNSYM);
    symbols_ = dynamic == nullptr ? std::vector<ElfSymbol>() : file.symbols(*dynamic);
    for (const Section& table : file.sections()) {
      if ((table.type != SHT_RELA && table.type != SHT_REL) || (table.flags & SHF_ALLOC) == 0) continue;
      for (const Relocation& relocation : file.relocations(table)) {
        if (table.name.ends_with(".plt")) lazy_slots_.push_back(relocation.offset);
        if (relocation.symbol != 0 && relocation.symbol < symbols_.size()) {
          names_[relocation.offset] = symbols_[relocation.symbol].name;
        } else if (relocation.addend && is_indirect(file.machine(), relocation.type)) {
          if (!indirect) indirect = indirect_functions({&file, debug_file});
          const auto function = indirect->find(static_cast<std::uint64_t>(*relocation.addend));
          names_[relocation.offset] = function != indirect->end() ? std::string(function->second)
                                                                  : fmt::format("*ABS*+0x{:x}", *relocation.addend);
        }
      }
    }
  }

  [[nodiscard]] const std::string* name_at(std::uint64_t slot) const {
    const auto found = names_.find(slot);
    return found == names_.end() ? nullptr : &found->second;
  }
  [[nodiscard]] std::uint64_t lazy_slot(std::uint64_t index) const {
    return index < lazy_slots_.size() ? lazy_slots_[index] : 0;
  }

 private:
  static bool is_indirect(std::uint16_t machine, std::uint32_t type) {
    if (machine == EM_RISCV) return type == R_RISCV_IRELATIVE;
    return type == (machine == EM_AARCH64 ? R_AARCH64_IRELATIVE : R_X86_64_IRELATIVE);
  }

  std::vector<ElfSymbol> symbols_;
  HashMap<std::uint64_t, std::string> names_;
  std::vector<std::uint64_t> lazy_slots_;
};

std::uint64_t x86_slot(const ElfFile& file, Bytes entry, ElfAddress start, const Slots& slots) {
  const std::string_view code = as_text(entry);
  std::size_t at = code.starts_with("\xf3\x0f\x1e") ? 4 : 0;  // endbr
  const auto skip = [&](std::string_view opcode, std::size_t size) {
    const bool matches = at + size <= code.size() && code.substr(at).starts_with(opcode);
    at += matches ? size : 0;
    return matches;
  };
  const auto operand = [&] {
    return static_cast<std::int32_t>(load<std::uint32_t>(&entry[at - 4], std::endian::little));
  };
  const bool is_64_bit = file.machine() == EM_X86_64;
  if (skip("h", 5)) return slots.lazy_slot(is_64_bit ? operand() : operand() / sizeof(Elf32_Rel));  // push
  if (!skip("\x41\xbb", 6)) skip("\xb9", 5);                                                        // mold's index
  skip("\xf2", 1);                                                                                  // bnd
  if (skip("\xff\x25", 6)) return is_64_bit ? start.value + at + operand() : static_cast<std::uint32_t>(operand());
  if (skip("\x4c\x8b\x1d", 7)) return start.value + at + operand();  // a retpoline's mov to %r11
  if (skip("\xff\xa3", 6) || skip("P\x8b\x83", 7)) {  // through %ebx, which linkers point at either table
    for (const Section* table : {file.section(".got.plt"), file.section(".got")}) {
      if (table != nullptr && slots.name_at(table->address.value + operand()) != nullptr)
        return table->address.value + operand();
    }
  }
  return 0;
}

std::vector<PltEntry> x86_entries(const ElfFile& file, const Section& section, const Slots& slots) {
  const Bytes code = file.stored_bytes(section);
  const std::string_view text = as_text(code);
  // Entries that only jump take 8 bytes, unless they need room for endbr.
  const bool is_short = text.size() >= 8 && text[0] == '\xff' && text[1] != '\x35' && text[1] != '\xb3' &&
                        text[6] != 'h' && (text.size() < 16 || text[8] == '\xff');
  const std::size_t size = is_short ? 8 : 16;
  std::vector<PltEntry> entries;
  for (std::size_t at = 0; at < code.size(); at += size) {
    entries.push_back({section.address + at, x86_slot(file, clamped(code, at, size), section.address + at, slots)});
  }
  return entries;
}

std::uint32_t word_at(Bytes code, std::size_t at) { return load<std::uint32_t>(&code[at], std::endian::little); }

std::vector<PltEntry> aarch64_entries(const ElfFile& file, const Section& section) {
  constexpr std::uint32_t kBranchTarget = 0xd503245f;
  const Bytes code = file.stored_bytes(section);
  std::vector<PltEntry> entries;
  for (std::size_t at = 0; at + 8 <= code.size(); at += 4) {
    const std::uint32_t page = word_at(code, at);       // adrp x16, slot
    const std::uint32_t fetch = word_at(code, at + 4);  // ldr x17, [x16, slot]
    if ((page & 0x9f00001f) != 0x90000010 || (fetch & 0xffc003ff) != 0xf9400211) continue;
    const std::uint32_t pages = (page >> 5U & 0x7ffffU) << 2U | (page >> 29U & 3U);
    const std::int64_t distance = std::int64_t{static_cast<std::int32_t>(pages << 11U)} * 2;
    const std::uint64_t slot =
        ((section.address.value + at) & ~std::uint64_t{0xfff}) + distance + std::uint64_t{fetch >> 10U & 0xfffU} * 8;
    entries.push_back({section.address + (at >= 4 && word_at(code, at - 4) == kBranchTarget ? at - 4 : at), slot});
  }
  return entries;
}

std::vector<PltEntry> arm_entries(const ElfFile& file, const Section& section) {
  const Bytes code = file.stored_bytes(section);
  const auto word = [&](std::size_t at) { return at + 4 <= code.size() ? word_at(code, at) : 0; };
  std::vector<PltEntry> entries;
  for (std::size_t start = 0; start < code.size(); start += 4) {
    const auto address = static_cast<std::uint32_t>(section.address.value + start);
    if (word(start) == 0xe59fc004) entries.push_back({{address}, address + 12 + word(start + 12)});  // lld's long form
    if (word(start) >> 12U != 0xe28fc) continue;                                                     // add ip, pc, #n
    std::uint32_t slot = address + 8;
    std::size_t at = start;
    for (; at == start || (word(at) >> 12U == 0xe28cc && at < start + 12); at += 4)  // add ip, ip, #n
      slot += std::rotr(word(at) & 0xffU, static_cast<int>(word(at) >> 7U & 0x1eU));
    const bool starts_in_thumb = start >= 4 && (word(start - 4) & 0xffffU) == 0x4778;  // bx pc
    if (word(at) >> 12U == 0xe5bcf)                                                    // ldr pc, [ip, #n]!
      entries.push_back({{starts_in_thumb ? address - 4 : address}, slot + (word(at) & 0xfffU)});
  }
  return entries;
}

std::vector<PltEntry> riscv_entries(const ElfFile& file, const Section& section) {
  const Bytes code = file.stored_bytes(section);
  std::vector<PltEntry> entries;
  for (std::size_t at = 0; at + 8 <= code.size(); at += 4) {
    const std::uint32_t upper = word_at(code, at);      // auipc t3, slot
    const std::uint32_t fetch = word_at(code, at + 4);  // ld t3, slot(t3)
    if ((upper & 0xfffU) != 0xe17 || (fetch & 0xfffffU) != 0xe3e03) continue;
    const std::int64_t distance =
        std::int64_t{static_cast<std::int32_t>(upper & ~0xfffU)} + (static_cast<std::int32_t>(fetch) >> 20);
    entries.push_back({section.address + at, section.address.value + at + distance});
  }
  return entries;
}

}  // namespace

const Section* plt_section_at(const ElfFile& file, ElfAddress address) {
  for (const Section& section : file.sections()) {
    if (section.holds(address) && is_plt(section)) return &section;
  }
  return nullptr;
}

SymbolTable read_plt_symbols(const ElfFile& file, const ElfFile* debug_file, StringPool& names) {
  const Slots slots(file, debug_file);
  std::vector<Symbol> symbols;
  for (const Section& section : file.sections()) {
    if (!is_plt(section)) continue;
    std::vector<PltEntry> entries;
    if (file.machine() == EM_X86_64 || file.machine() == EM_386) entries = x86_entries(file, section, slots);
    if (file.machine() == EM_AARCH64) entries = aarch64_entries(file, section);
    if (file.machine() == EM_ARM) entries = arm_entries(file, section);
    if (file.machine() == EM_RISCV) entries = riscv_entries(file, section);
    for (std::size_t index = 0; index < entries.size(); ++index) {
      const ElfAddress end = index + 1 < entries.size() ? entries[index + 1].start : section.address + section.size;
      if (const std::string* name = slots.name_at(entries[index].slot)) {
        symbols.push_back({names.intern(*name + "@plt"), entries[index].start, end - entries[index].start});
      }
    }
    // What is left, such as the entry that calls the dynamic linker, goes by the section's name.
    symbols.push_back({section.name, section.address, section.size});
  }
  return SymbolTable(std::move(symbols));
}

}  // namespace perfsym::core
