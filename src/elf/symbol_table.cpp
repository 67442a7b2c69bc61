#include "elf/symbol_table.h"

namespace perfsym::core {

SymbolTable::SymbolTable(std::vector<Symbol> symbols, Overlap overlap) : symbols_(std::move(symbols)) {
  using Index = RangeIndex<std::uint32_t>;
  std::vector<Index::Range> ranges;
  ranges.reserve(symbols_.size());
  for (const Symbol& symbol : symbols_) {
    ranges.push_back({symbol.start.value, saturating_add(symbol.start.value, symbol.size),
                      static_cast<std::uint32_t>(ranges.size())});
  }
  if (overlap == Overlap::innermost) {
    index_ = Index(std::move(ranges));
  } else {
    index_ = Index(std::move(ranges), [](const Index::Range& a, const Index::Range& b) { return a.value > b.value; });
  }
}

}  // namespace perfsym::core
