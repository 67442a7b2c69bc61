#include "image/elf_symbols.h"

#include <boost/sort/spreadsort/integer_sort.hpp>

#include <tuple>

#include "base/input_stream.h"
#include "base/limits.h"

namespace perfsym::core {
namespace {

struct ListedSymbol {
  Symbol symbol;
  std::uint64_t room = 0;  ///< How far a symbol without a size may reach.
  bool is_typed = false;
};

bool is_assembler_label(std::string_view name) { return name.starts_with('$') || name.starts_with(".L"); }

void list_symbols(const ElfFile& file, const Section& table, std::vector<ListedSymbol>& listed) {
  const std::vector<ElfSymbol> symbols = file.symbols(table);
  listed.reserve(listed.size() + symbols.size());
  for (const ElfSymbol& stored : symbols) {
    if (stored.name.empty() || stored.section == SHN_UNDEF || stored.section >= file.sections().size()) continue;
    const Section& section = file.sections()[stored.section];
    const bool is_function = stored.type == STT_FUNC || stored.type == STT_GNU_IFUNC;
    const bool is_label = stored.type == STT_NOTYPE && section.is_code() && !is_assembler_label(stored.name);
    const bool is_data = stored.type == STT_OBJECT && stored.size > 0 && (section.flags & SHF_ALLOC) != 0;
    if (!is_function && !is_label && !is_data) continue;
    const bool is_thumb = is_function && file.machine() == EM_ARM;
    const ElfAddress start{is_thumb ? stored.value & ~std::uint64_t{1} : stored.value};
    if (stored.size == 0 && !section.holds(start)) continue;
    Binding binding = stored.binding == STB_LOCAL ? Binding::local : Binding::global;
    if (stored.binding == STB_WEAK) binding = Binding::weak;
    // The dynamic table leaves out local functions, so there the next symbol says nothing about where one ends.
    const std::uint64_t room = table.type == SHT_SYMTAB ? section.size - (start - section.address) : 1;
    listed.push_back({{stored.name, start, stored.size, binding, is_data}, room, !is_label});
  }
}

auto alias_rank(const ListedSymbol& listed) {
  const Symbol& symbol = listed.symbol;
  return std::tuple(symbol.size == 0, !listed.is_typed, symbol.binding == Binding::weak,
                    symbol.binding != Binding::global, leading_underscores(symbol.name), SIZE_MAX - symbol.name.size());
}

/// One symbol for each address, in order, with the largest extent among its aliases.
void merge_aliases(std::vector<ListedSymbol>& listed) {
  std::vector<std::pair<std::uint64_t, std::uint32_t>> order;
  order.reserve(listed.size());
  for (const ListedSymbol& entry : listed) order.emplace_back(entry.symbol.start.value, order.size());
  boost::sort::spreadsort::integer_sort(
      order.begin(), order.end(), [](const auto& entry, unsigned shift) { return entry.first >> shift; }, std::less());
  std::vector<ListedSymbol> merged;
  merged.reserve(listed.size());
  for (const auto& [start, index] : order) {
    const ListedSymbol& entry = listed[index];
    if (merged.empty() || merged.back().symbol.start.value != start) {
      merged.push_back(entry);
      continue;
    }
    ListedSymbol& kept = merged.back();
    const std::uint64_t size = std::max(kept.symbol.size, entry.symbol.size);
    const std::uint64_t room = std::max(kept.room, entry.room);
    if (alias_rank(entry) < alias_rank(kept)) kept = entry;
    kept.symbol.size = size;
    kept.room = room;
  }
  listed = std::move(merged);
}

}  // namespace

SymbolTable read_elf_symbols(std::span<const ElfFile* const> files) {
  std::vector<ListedSymbol> listed;
  for (const std::uint32_t type : {SHT_SYMTAB, SHT_DYNSYM}) {
    for (const ElfFile* file : files) {
      if (const Section* table = file == nullptr ? nullptr : file->section_of_type(type))
        list_symbols(*file, *table, listed);
    }
  }
  merge_aliases(listed);
  std::vector<Symbol> symbols;
  symbols.reserve(listed.size());
  std::uint64_t covered_until = 0;
  for (std::size_t index = 0; index < listed.size(); ++index) {
    Symbol symbol = listed[index].symbol;
    if (symbol.size == 0) {
      if (symbol.start.value < covered_until) continue;  // a label inside a function
      symbol.size = listed[index].room;
      if (index + 1 < listed.size()) symbol.size = std::min(symbol.size, listed[index + 1].symbol.start - symbol.start);
    }
    covered_until = std::max(covered_until, saturating_add(symbol.start.value, symbol.size));
    symbols.push_back(symbol);
  }
  return SymbolTable(std::move(symbols));
}

std::optional<ElfAddress> find_elf_symbol(const ElfFile& file, std::string_view name) {
  if (const Section* table = file.section_of_type(SHT_SYMTAB)) {
    for (const ElfSymbol& symbol : file.symbols(*table)) {
      if (symbol.name == name && symbol.section != SHN_UNDEF) return ElfAddress{symbol.value};
    }
  }
  return std::nullopt;
}

std::unique_ptr<ElfFile> read_mini_debug_file(const ElfFile& file) {
  const Section* section = file.section(".gnu_debugdata");
  if (section == nullptr) return nullptr;
  const std::string name = file.path() + " (.gnu_debugdata)";
  const std::string content = InputStream(file.stored_bytes(*section), name).read_all(limits::kInflatedFile);
  return std::make_unique<ElfFile>(std::make_shared<const Blob>(Blob::copy_of(as_bytes(content))), name);
}

}  // namespace perfsym::core
