#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <variant>
#include <vector>

namespace perfsym::core {

/// Rows of whole numbers and UTF-8 texts, laid out as Arrow has them.
class DataTable {
 public:
  /// Nothing, or an empty text, is null.
  using Cell = std::variant<std::monostate, std::int64_t, std::string_view>;
  struct Column {
    [[nodiscard]] Cell at(std::size_t row) const {
      if ((presence[row / 8] >> row % 8 & 1U) == 0) return {};
      if (!is_text) return numbers[row];
      return std::string_view(texts).substr(static_cast<std::size_t>(numbers[row]),
                                            static_cast<std::size_t>(numbers[row + 1] - numbers[row]));
    }

    std::string name;
    bool is_text = false;
    std::vector<std::int64_t> numbers;  ///< For texts: where each starts, and where the last ends.
    std::string texts;
    std::vector<std::uint8_t> presence;  ///< A bit for each row.
  };

  /// `columns` are names between spaces. That of a text ends in $.
  DataTable(std::string name, std::string_view columns);

  void add_column(std::string name, bool is_text);
  void reserve(std::size_t rows);
  /// Texts must be safe, as `printable` makes them.
  void add_row(std::span<const Cell> cells);
  void add_row(std::initializer_list<Cell> cells) { add_row(std::span(cells.begin(), cells.size())); }

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const std::vector<Column>& columns() const { return columns_; }
  [[nodiscard]] std::size_t rows() const { return rows_; }

 private:
  std::string name_;
  std::vector<Column> columns_;
  std::size_t rows_ = 0;
};

/// Numbers from 2^63 on, such as the kernel's addresses, become negative.
inline DataTable::Cell number_cell(std::uint64_t value) { return static_cast<std::int64_t>(value); }
inline DataTable::Cell number_or_null(std::uint64_t value) {
  return value == 0 ? DataTable::Cell() : number_cell(value);
}

}  // namespace perfsym::core
