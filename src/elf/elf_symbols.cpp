#include "elf/elf_symbols.h"

#include <boost/sort/spreadsort/integer_sort.hpp>

#include <tuple>

#include "base/input_stream.h"
#include "base/limits.h"

namespace perfsym::core {
namespace {

/// A symbol table of one file.
struct Listing {
  const ElfFile& file;
  bool is_complete;  ///< The dynamic table leaves out local functions.
  std::vector<ElfSymbol> symbols;
};

/// Small, as a large program has hundreds of thousands to sort.
struct SymbolPosition {
  bool operator<(const SymbolPosition& other) const {
    return std::tie(start, listing, index) < std::tie(other.start, other.listing, other.index);
  }

  std::uint64_t start;
  std::uint32_t listing;
  std::uint32_t index;
};

struct ListedSymbol {
  Symbol symbol;
  std::uint64_t room = 0;  ///< How far a symbol without a size may reach.
  bool is_typed = false;
};

bool is_assembler_label(std::string_view name) { return name.starts_with('$') || name.starts_with(".L"); }

/// None for a symbol that names no code or data.
std::optional<ElfAddress> start_of(const ElfFile& file, const ElfSymbol& stored) {
  if (stored.name.empty() || stored.section == SHN_UNDEF || stored.section >= file.sections().size())
    return std::nullopt;
  const Section& section = file.sections()[stored.section];
  const bool is_function = stored.type == STT_FUNC || stored.type == STT_GNU_IFUNC;
  const bool is_label = stored.type == STT_NOTYPE && section.is_code() && !is_assembler_label(stored.name);
  const bool is_data = stored.type == STT_OBJECT && stored.size > 0 && (section.flags & SHF_ALLOC) != 0;
  if (!is_function && !is_label && !is_data) return std::nullopt;
  const bool is_thumb = is_function && file.machine() == EM_ARM;
  const ElfAddress start{is_thumb ? stored.value & ~std::uint64_t{1} : stored.value};
  return stored.size > 0 || section.holds(start) ? std::optional(start) : std::nullopt;
}

std::vector<SymbolPosition> sorted_positions(const std::vector<Listing>& listings) {
  std::vector<SymbolPosition> positions;
  for (std::uint32_t number = 0; number < listings.size(); ++number) {
    const Listing& listing = listings[number];
    positions.reserve(positions.size() + listing.symbols.size());
    for (std::uint32_t index = 0; index < listing.symbols.size(); ++index) {
      if (const auto start = start_of(listing.file, listing.symbols[index]))
        positions.push_back({start->value, number, index});
    }
  }
  const auto upper_bits = [](const SymbolPosition& position, unsigned shift) { return position.start >> shift; };
  boost::sort::spreadsort::integer_sort(positions.begin(), positions.end(), upper_bits, std::less());
  return positions;
}

ListedSymbol symbol_at(const std::vector<Listing>& listings, SymbolPosition position) {
  const Listing& listing = listings[position.listing];
  const ElfSymbol& stored = listing.symbols[position.index];
  const Section& section = listing.file.sections()[stored.section];
  const ElfAddress start{position.start};
  Binding binding = stored.binding == STB_LOCAL ? Binding::local : Binding::global;
  if (stored.binding == STB_WEAK) binding = Binding::weak;
  // Where symbols are left out, the next one says nothing about where this one ends.
  const std::uint64_t room = listing.is_complete ? section.size - (start - section.address) : 1;
  return {{stored.name, start, stored.size, binding, stored.type == STT_OBJECT, stored.value != start.value},
          room,
          stored.type != STT_NOTYPE};
}

auto alias_rank(const ListedSymbol& listed) {
  const Symbol& symbol = listed.symbol;
  return std::tuple(symbol.size == 0, !listed.is_typed, symbol.binding == Binding::weak,
                    symbol.binding != Binding::global, leading_underscores(symbol.name), SIZE_MAX - symbol.name.size());
}

/// Keeps the better name and the larger extent.
void merge_alias(ListedSymbol& kept, const ListedSymbol& alias) {
  const std::uint64_t size = std::max(kept.symbol.size, alias.symbol.size);
  const std::uint64_t room = std::max(kept.room, alias.room);
  const bool has_twin =
      kept.symbol.has_twin ||
      (size == kept.symbol.size && size == alias.symbol.size && kept.symbol.name != alias.symbol.name &&
       leading_underscores(kept.symbol.name) == leading_underscores(alias.symbol.name));
  if (alias_rank(alias) < alias_rank(kept)) kept = alias;
  kept.symbol.has_twin = has_twin;
  kept.symbol.size = size;
  kept.room = room;
}

std::vector<Symbol> one_symbol_for_each_address(const std::vector<Listing>& listings) {
  const std::vector<SymbolPosition> positions = sorted_positions(listings);
  std::vector<Symbol> symbols;
  symbols.reserve(positions.size());
  std::uint64_t covered_until = 0;
  for (auto next = positions.begin(); next != positions.end();) {
    ListedSymbol listed = symbol_at(listings, *next);
    Symbol& symbol = listed.symbol;
    while (++next != positions.end() && next->start == symbol.start.value)
      merge_alias(listed, symbol_at(listings, *next));
    if (symbol.size == 0) {
      if (symbol.start.value < covered_until) continue;  // a label inside a function
      symbol.size = next == positions.end() ? listed.room : std::min(listed.room, next->start - symbol.start.value);
    }
    covered_until = std::max(covered_until, saturating_add(symbol.start.value, symbol.size));
    symbols.push_back(symbol);
  }
  return symbols;
}

}  // namespace

SymbolTable read_elf_symbols(std::span<const ElfFile* const> files) {
  std::vector<Listing> listings;
  for (const std::uint32_t type : {SHT_SYMTAB, SHT_DYNSYM}) {
    for (const ElfFile* file : files) {
      if (const Section* table = file == nullptr ? nullptr : file->section_of_type(type))
        listings.push_back({*file, type == SHT_SYMTAB, file->symbols(*table)});
    }
  }
  std::vector<Symbol> symbols = one_symbol_for_each_address(std::exchange(listings, {}));
  return SymbolTable(std::move(symbols));
}

std::optional<ElfAddress> find_elf_symbol(const ElfFile& file, std::string_view name) {
  for (const std::uint32_t type : {SHT_SYMTAB, SHT_DYNSYM}) {
    const Section* table = file.section_of_type(type);
    if (table == nullptr) continue;
    for (const ElfSymbol& symbol : file.symbols(*table)) {
      if (symbol.name == name && symbol.section != SHN_UNDEF) return ElfAddress{symbol.value};
    }
  }
  return std::nullopt;
}

HashMap<std::uint64_t, std::string_view> source_files_of_symbols(std::span<const ElfFile* const> files) {
  HashMap<std::uint64_t, std::string_view> sources;
  for (const ElfFile* file : files) {
    const Section* table = file == nullptr ? nullptr : file->section_of_type(SHT_SYMTAB);
    std::string_view source;
    for (const ElfSymbol& symbol : table == nullptr ? std::vector<ElfSymbol>() : file->symbols(*table)) {
      if (symbol.type == STT_FILE) source = symbol.name;
      if (const auto start = start_of(*file, symbol); start && symbol.binding == STB_LOCAL)
        sources[start->value] = source;
    }
  }
  return sources;
}

std::unique_ptr<ElfFile> read_mini_debug_file(const ElfFile& file) {
  const Section* section = file.section(".gnu_debugdata");
  if (section == nullptr) return nullptr;
  const std::string name = file.path() + " (.gnu_debugdata)";
  const std::string content = InputStream(file.stored_bytes(*section), name).read_all(limits::kInflatedFile);
  return std::make_unique<ElfFile>(std::make_shared<const Blob>(Blob::copy_of(as_bytes(content))), name);
}

}  // namespace perfsym::core
