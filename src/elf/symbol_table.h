#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "base/address.h"
#include "base/range_index.h"

namespace perfsym::core {

enum class Binding : std::uint8_t { local, global, weak };

struct Symbol {
  std::string_view name;  ///< As stored, so perhaps mangled.
  ElfAddress start;
  std::uint64_t size = 0;
  Binding binding = Binding::global;
  bool is_data = false;
  bool is_thumb = false;
  bool has_twin = false;  ///< A function with a name as good lies here too, as when a linker folds equal code.
};

/// Symbols by address. Their names must outlive the table.
class SymbolTable {
 public:
  SymbolTable() = default;
  /// Of several that cover an address, the innermost names it.
  explicit SymbolTable(std::vector<Symbol> symbols);

  [[nodiscard]] const Symbol* find(ElfAddress address) const {
    const std::uint32_t* index = index_.find(address.value);
    return index == nullptr ? nullptr : &symbols_[*index];
  }
  [[nodiscard]] std::span<const Symbol> all() const { return symbols_; }

 private:
  std::vector<Symbol> symbols_;
  RangeIndex<std::uint32_t> index_;
};

/// The number of underscores that `name` starts with.
inline std::size_t leading_underscores(std::string_view name) {
  return std::min(name.size(), name.find_first_not_of('_'));
}

}  // namespace perfsym::core
