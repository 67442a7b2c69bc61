#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace perfsym::core {

/// Rows of typed cells, laid out as Arrow has them. Every answer is some of these.
class Table {
 public:
  /// All but `real` and `text` are 64-bit integers to Arrow and SQLite. A `list` is a text with a line for each item.
  enum class Type : std::uint8_t { integer, natural, flag, address, real, text, list };
  using Cell = std::variant<std::monostate, std::int64_t, std::uint64_t, double, std::string_view>;
  struct Address {
    std::optional<std::uint64_t> value;
  };

  struct Column {
    [[nodiscard]] bool has_texts() const { return type == Type::text || type == Type::list; }
    [[nodiscard]] Cell at(std::size_t row) const;
    /// An empty text is null.
    void add(const Cell& cell);

    std::string name;
    Type type = Type::integer;
    bool is_sparse = false;  ///< JSON leaves its nulls out.
    std::string group;       ///< The object that JSON puts it in, if any.
    std::size_t size = 0;
    std::vector<std::int64_t> numbers;  ///< For texts: where each starts, and where the last ends.
    std::string texts;
    std::vector<std::uint8_t> presence;  ///< A bit for each row.
  };

  /// A cell that is null, or that the table lacks, reads as 0 or "".
  struct Row {
    [[nodiscard]] Cell at(std::string_view key) const;
    [[nodiscard]] bool has(std::string_view key) const { return at(key).index() != 0; }
    [[nodiscard]] std::uint64_t number(std::string_view key) const;
    [[nodiscard]] double real(std::string_view key) const;
    [[nodiscard]] std::string_view text(std::string_view key) const;

    const Table* table;
    std::size_t index;
  };

  explicit Table(std::string its_name) : name(std::move(its_name)) {}

  /// `column(name, get)` then adds a column with a cell for each of `items`, of the type that `get` gives.
  template <class Items>
  auto fill_from(const Items& items) {
    return [this, &items](std::string column_name, auto get) -> Column& {
      using Value = std::decay_t<decltype(std::invoke(get, *items.begin()))>;
      Column& column = add_column(std::move(column_name), type_of<Value>(), items.size());
      for (const auto& item : items) column.add(cell_of(std::invoke(get, item)));
      return column;
    };
  }
  Column& add_column(std::string column_name, Type type, std::size_t room = 0);
  /// For those who need valid UTF-8.
  void make_printable();

  [[nodiscard]] std::size_t size() const { return columns.empty() ? 0 : columns.front().size; }
  [[nodiscard]] std::vector<Row> rows() const;
  /// For a table that has details of another, whose rows its first column counts: those of one row.
  [[nodiscard]] std::vector<Row> rows_of(std::size_t row) const;

  std::string name;
  std::deque<Column> columns;

 private:
  template <class Value>
  static constexpr Type type_of() {
    if constexpr (std::is_same_v<Value, Address>) return Type::address;
    if constexpr (std::is_same_v<Value, bool>) return Type::flag;
    if constexpr (std::is_floating_point_v<Value>) return Type::real;
    if constexpr (std::is_integral_v<Value>) return std::is_signed_v<Value> ? Type::integer : Type::natural;
    if constexpr (requires(Value value) { value.has_value(); }) return type_of<typename Value::value_type>();
    return Type::text;
  }
  template <class Value>
  static Cell cell_of(const Value& value) {
    if constexpr (std::is_same_v<Value, Address>) {
      return cell_of(value.value);
    } else if constexpr (requires { value.has_value(); }) {
      return value ? cell_of(*value) : Cell();
    } else if constexpr (std::is_integral_v<Value>) {
      return static_cast<std::int64_t>(value);
    } else {
      return Cell(value);
    }
  }
};

/// Null in a table unless `is_known`.
template <class Value>
std::optional<Value> only_if(bool is_known, Value value) {
  return is_known ? std::optional(std::move(value)) : std::nullopt;
}
template <class Number>
std::optional<Number> nonzero(Number number) {
  return only_if(number != 0, number);
}

}  // namespace perfsym::core
