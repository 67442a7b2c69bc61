#pragma once

#include "base/range_index.h"
#include "symbols/dwarf/tail_calls.h"

namespace perfsym::core::dwarf {

/// A function, or a call of one that was inlined.
struct Scope {
  std::string_view name;  ///< The linkage name if there is one.
  std::uint32_t declaration_line = 0;
  std::uint32_t call_file = 0;
  std::uint32_t call_line = 0;
  std::uint32_t call_column = 0;
  std::optional<std::uint32_t> declaration_file;  ///< Only if its own unit says so.
  Unit::Target declaration{};                     ///< The entry at the end of its chain of origins.
};

/// `offset` is that of a function or of an inlined call.
Scope read_scope(const Unit& unit, std::uint64_t offset);

/// Finds the function inside which another is declared, as a lambda is.
class EnclosingFunctions {
 public:
  /// "" if there is none.
  std::string_view name_of(Unit::Target declaration);

 private:
  HashMap<const Unit*, HashMap<std::uint64_t, std::uint64_t>> by_unit_;
};

/// The functions of one unit. A function's inlined calls are read when an address first falls into it.
class FunctionIndex {
 public:
  /// Code below `lowest_code` was dropped by the linker.
  FunctionIndex(const Unit& unit, std::uint64_t lowest_code);

  /// The real function first, then each inlined call within the one before. Empty if no function holds the address.
  [[nodiscard]] std::vector<std::uint64_t> entries_at(std::uint64_t address) const;
  [[nodiscard]] std::vector<Scope> scopes_at(std::uint64_t address) const;
  /// Adds each address at which those may change.
  void add_boundaries(std::vector<std::uint64_t>& addresses) const;

  [[nodiscard]] std::optional<std::vector<TailCall>> tail_calls_at(std::uint64_t address) const {
    const std::uint64_t* function = functions_.find(address);
    return function == nullptr ? std::nullopt : read_tail_calls(unit_, *function);
  }

 private:
  struct Call {
    std::uint64_t entry;
    std::uint32_t first_range;
    std::uint32_t end_range;
    std::uint32_t next_outside;  ///< The first call that is not inside this one.
  };
  struct Calls {
    std::vector<Call> calls;
    std::vector<AddressRange> ranges;
  };

  [[nodiscard]] Calls read_calls(std::uint64_t function) const;
  [[nodiscard]] const Calls& calls_of(std::uint64_t function) const;

  const Unit& unit_;
  RangeIndex<std::uint64_t> functions_;  ///< To the offsets of their entries.
  std::unique_ptr<std::mutex> mutex_ = std::make_unique<std::mutex>();
  mutable HashMap<std::uint64_t, std::unique_ptr<Lazy<Calls>>> calls_;
  mutable HashMap<std::uint64_t, Scope> scopes_;
};

}  // namespace perfsym::core::dwarf
