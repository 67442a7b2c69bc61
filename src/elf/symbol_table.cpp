#include "elf/symbol_table.h"

namespace perfsym::core {

SymbolTable::SymbolTable(std::vector<Symbol> symbols) : symbols_(std::move(symbols)) {
  using Index = RangeIndex<std::uint32_t>;
  std::vector<Index::Range> ranges;
  ranges.reserve(symbols_.size());
  for (const Symbol& symbol : symbols_) {
    ranges.push_back({symbol.start.value, saturating_add(symbol.start.value, symbol.size),
                      static_cast<std::uint32_t>(ranges.size())});
  }
  index_ = Index(std::move(ranges));
}

}  // namespace perfsym::core
