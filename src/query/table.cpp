#include "query/table.h"

#include <algorithm>
#include <bit>

#include "base/text.h"

namespace perfsym::core {

Table::Cell Table::Column::at(std::size_t row) const {
  if ((presence[row / 8] >> row % 8 & 1U) == 0) return {};
  const auto number = static_cast<std::uint64_t>(numbers[row]);
  if (has_texts()) return std::string_view(texts).substr(number, static_cast<std::size_t>(numbers[row + 1]) - number);
  if (type == Type::real) return std::bit_cast<double>(number);
  return type == Type::integer ? Cell(numbers[row]) : Cell(number);
}

void Table::Column::add(const Cell& cell) {
  const auto* text = std::get_if<std::string_view>(&cell);
  std::int64_t number = 0;
  if (const auto* integer = std::get_if<std::int64_t>(&cell)) number = *integer;
  if (const auto* natural = std::get_if<std::uint64_t>(&cell)) number = static_cast<std::int64_t>(*natural);
  if (const auto* real = std::get_if<double>(&cell)) number = std::bit_cast<std::int64_t>(*real);
  if (size % 8 == 0) presence.push_back(0);
  if (text != nullptr ? !text->empty() : cell.index() != 0) presence.back() |= 1U << size % 8;
  if (has_texts() && cell.index() != 0) texts += text != nullptr ? *text : std::string_view(std::to_string(number));
  numbers.push_back(has_texts() ? std::ssize(texts) : number);
  ++size;
}

Table::Cell Table::Row::at(std::string_view key) const {
  for (const Column& column : table->columns) {
    if (column.name == key && column.group.empty()) return column.at(index);
  }
  return {};
}

std::uint64_t Table::Row::number(std::string_view key) const {
  const Cell cell = at(key);
  if (const auto* integer = std::get_if<std::int64_t>(&cell)) return static_cast<std::uint64_t>(*integer);
  return std::holds_alternative<std::uint64_t>(cell) ? std::get<std::uint64_t>(cell) : 0;
}

double Table::Row::real(std::string_view key) const {
  const Cell cell = at(key);
  return std::holds_alternative<double>(cell) ? std::get<double>(cell)
                                              : static_cast<double>(static_cast<std::int64_t>(number(key)));
}

std::string_view Table::Row::text(std::string_view key) const {
  const Cell cell = at(key);
  return std::holds_alternative<std::string_view>(cell) ? std::get<std::string_view>(cell) : "";
}

Table::Column& Table::add_column(std::string column_name, Type type, std::size_t room) {
  Column& column = columns.emplace_back(Column{std::move(column_name), type});
  column.numbers.reserve(room + 1);
  if (column.has_texts()) column.numbers.push_back(0);
  return column;
}

void Table::make_printable() {
  for (Column& column : columns) {
    if (column.type != Type::text || std::ranges::all_of(column.texts, [](char c) { return c >= ' ' && c <= '~'; }))
      continue;
    Column safe{column.name, column.type, column.is_sparse, column.group, 0, {0}};
    for (std::size_t row = 0; row < column.size; ++row) {
      const Cell cell = column.at(row);
      safe.add(cell.index() == 0 ? "" : printable(std::get<std::string_view>(cell)));
    }
    column = std::move(safe);
  }
}

std::vector<Table::Row> Table::rows() const {
  std::vector<Row> all(size());
  for (std::size_t index = 0; index < all.size(); ++index) all[index] = {this, index};
  return all;
}

std::vector<Table::Row> Table::rows_of(std::size_t row) const {
  const std::vector<std::int64_t>& owners = columns.front().numbers;
  std::vector<Row> some;
  for (auto [owner, end] = std::equal_range(owners.begin(), owners.end(), static_cast<std::int64_t>(row)); owner != end;
       ++owner)
    some.push_back({this, static_cast<std::size_t>(owner - owners.begin())});
  return some;
}

}  // namespace perfsym::core
