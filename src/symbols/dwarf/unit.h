#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "base/lazy.h"
#include "symbols/dwarf/abbreviations.h"

/// Reads as much of DWARF 2 to 5 as names and lines need. Its functions throw CorruptInput, and are safe on any thread.
namespace perfsym::core::dwarf {

struct Sections {
  std::endian order = std::endian::little;
  Bytes info;
  Bytes abbreviations;
  Bytes strings;
  Bytes line_strings;
  Bytes string_offsets;
  Bytes addresses;
  Bytes ranges;
  Bytes range_lists;
};

/// The attributes of one entry that matter here.
struct Entry {
  Value name;
  Value linkage_name;
  Value origin;  ///< The entry that this one is an instance or the definition of.
  Value low_pc;
  Value high_pc;
  Value ranges;
  std::uint32_t call_file = 0;
  std::uint32_t call_line = 0;
  std::uint32_t call_column = 0;
  std::uint32_t declaration_line = 0;
  std::optional<std::uint32_t> declaration_file;
};

struct AddressRange {
  std::uint64_t start;
  std::uint64_t end;
};

class UnitList;

class Unit {
 public:
  /// What the unit's first entry says.
  struct Root {
    Entry entry;
    Value folder;
    Value split_name;
    std::optional<std::uint64_t> split_id;
    std::optional<std::uint64_t> line_program;
    std::uint64_t string_offsets_base = 0;
    std::uint64_t addresses_base = 0;
    std::uint64_t range_lists_base = 0;
    std::uint64_t split_ranges_base = 0;
  };
  /// Where a reference leads.
  struct Target {
    const Unit* unit;
    std::uint64_t offset;
  };

  /// Reads the header at `offset` in .debug_info.
  Unit(const UnitList& list, std::uint64_t offset);

  [[nodiscard]] const UnitList& list() const { return list_; }
  [[nodiscard]] std::uint64_t offset() const { return offset_; }
  [[nodiscard]] std::uint64_t end() const { return end_; }
  [[nodiscard]] std::uint64_t first_entry() const { return first_entry_; }
  [[nodiscard]] Layout layout() const { return layout_; }
  [[nodiscard]] bool may_have_code() const { return may_have_code_; }
  [[nodiscard]] const Root& root() const {
    return *root_.get([this] { return std::make_unique<const Root>(read_root()); });
  }
  [[nodiscard]] const AbbreviationTable& abbreviations() const;

  /// From `offset` in .debug_info to the end of the unit.
  [[nodiscard]] ByteCursor cursor_at(std::uint64_t offset) const;
  [[nodiscard]] std::uint64_t offset_of(const ByteCursor& cursor) const { return end_ - cursor.left(); }
  /// The cursor is past the entry's abbreviation code.
  Entry read_entry(const Abbreviation& abbreviation, ByteCursor& cursor) const;
  [[nodiscard]] Entry entry_at(std::uint64_t offset) const;

  [[nodiscard]] std::uint64_t address(const Value& value) const;
  [[nodiscard]] std::string_view text(const Value& value) const;
  [[nodiscard]] std::optional<Target> follow(const Value& reference) const;
  void add_ranges(const Entry& entry, std::vector<AddressRange>& ranges) const;

 private:
  [[nodiscard]] Root read_root() const;
  [[nodiscard]] std::uint64_t indexed_address(std::uint64_t index) const;
  void add_old_ranges(std::uint64_t offset, std::uint64_t base, std::vector<AddressRange>& ranges) const;
  void add_range_list(const Value& list, std::uint64_t base, std::vector<AddressRange>& ranges) const;

  const UnitList& list_;
  std::uint64_t offset_;
  std::uint64_t first_entry_ = 0;
  std::uint64_t end_ = 0;
  std::uint64_t abbreviations_offset_ = 0;
  std::optional<std::uint64_t> split_id_;
  Layout layout_;
  bool may_have_code_ = false;
  // Most of the thousands of units of a file never need these.
  Lazy<std::unique_ptr<const Root>> root_;
  Lazy<std::unique_ptr<const AbbreviationTable>> abbreviations_;
};

/// The units of one .debug_info.
class UnitList {
 public:
  /// `skeleton` is the unit that this split file belongs to. `find_supplement` gives the file that dwz made, or null.
  /// A damaged header ends the list.
  explicit UnitList(const Sections& sections, const Unit* skeleton = nullptr,
                    std::function<const UnitList*()> find_supplement = {});

  [[nodiscard]] const Sections& sections() const { return sections_; }
  [[nodiscard]] const Unit* skeleton() const { return skeleton_; }
  [[nodiscard]] const UnitList* supplement() const { return find_supplement_ ? find_supplement_() : nullptr; }
  [[nodiscard]] const std::vector<std::unique_ptr<Unit>>& units() const { return units_; }
  [[nodiscard]] const std::string& damage() const { return damage_; }
  /// The size of `units` if there is none.
  [[nodiscard]] std::size_t index_of_unit_holding(std::uint64_t offset) const;

 private:
  Sections sections_;
  const Unit* skeleton_;
  std::function<const UnitList*()> find_supplement_;
  std::vector<std::unique_ptr<Unit>> units_;
  std::string damage_;
};

/// Reads the length that units and other tables start with, and gives their body.
ByteCursor split_table(ByteCursor& cursor, std::uint8_t& offset_size);

}  // namespace perfsym::core::dwarf
