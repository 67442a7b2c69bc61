#include "tables/data_table.h"

#include "base/text.h"

namespace perfsym::core {

DataTable::DataTable(std::string name, std::string_view columns) : name_(std::move(name)) {
  while (!columns.empty()) {
    const std::string_view word = take_word(columns);
    add_column(std::string(word.substr(0, word.find('$'))), word.ends_with('$'));
  }
}

void DataTable::add_column(std::string name, bool is_text) {
  columns_.push_back({std::move(name), is_text, std::vector<std::int64_t>(is_text ? 1 : 0)});
}

void DataTable::reserve(std::size_t rows) {
  for (Column& column : columns_) column.numbers.reserve(rows + 1);
}

[[gnu::flatten]] void DataTable::add_row(std::span<const Cell> cells) {
  for (std::size_t index = 0; index < columns_.size(); ++index) {
    Column& column = columns_[index];
    const auto* number = std::get_if<std::int64_t>(&cells[index]);
    const auto* text = std::get_if<std::string_view>(&cells[index]);
    if (rows_ % 8 == 0) column.presence.push_back(0);
    if (number != nullptr || (text != nullptr && !text->empty())) column.presence.back() |= 1U << rows_ % 8;
    if (column.is_text) {
      if (text != nullptr) column.texts += *text;
      if (number != nullptr) column.texts += std::to_string(*number);
      column.numbers.push_back(std::ssize(column.texts));
    } else {
      column.numbers.push_back(number == nullptr ? 0 : *number);
    }
  }
  ++rows_;
}

}  // namespace perfsym::core
