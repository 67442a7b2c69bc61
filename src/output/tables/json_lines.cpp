#include "output/tables/json_lines.h"

#include <map>

namespace perfsym::core {
namespace {

std::string json_of(const Table::Cell& cell, Table::Type type) {
  const auto* text = std::get_if<std::string_view>(&cell);
  if (type == Table::Type::list) {
    std::vector<std::string> items;
    for (std::string_view rest = text == nullptr ? "" : *text; !rest.empty();)
      items.push_back(json_string(take_line(rest)));
    return fmt::format("[{}]", fmt::join(items, ","));
  }
  if (text != nullptr) return json_string(*text);
  if (const auto* real = std::get_if<double>(&cell)) return fmt::format("{:.4f}", *real);
  if (const auto* integer = std::get_if<std::int64_t>(&cell)) return std::to_string(*integer);
  const auto* number = std::get_if<std::uint64_t>(&cell);
  if (number == nullptr) return "null";
  if (type == Table::Type::flag) return *number != 0 ? "true" : "false";
  return type == Table::Type::address ? fmt::format(R"("{:#x}")", *number) : std::to_string(*number);
}

}  // namespace

JsonObject json_of(const Table::Row& row) {
  JsonObject json;
  std::map<std::string_view, JsonObject> groups;
  for (const Table::Column& column : row.table->columns) {
    const Table::Cell cell = column.at(row.index);
    if ((column.is_sparse && cell.index() == 0) || (column.name == "row" && column.group.empty())) continue;
    (column.group.empty() ? json : groups[column.group]).raw(column.name, json_of(cell, column.type));
  }
  for (const auto& [name, members] : groups) json.raw(name, members.str());
  return json;
}

std::string json_lines(const std::deque<Table>& tables, std::size_t table) {
  std::string text;
  for (const Table::Row& row : tables[table].rows()) {
    JsonObject json = json_of(row);
    for (const Table& details : tables) {
      if (details.columns.front().name != "row") continue;
      std::vector<JsonObject> nested;
      for (const Table::Row& detail : details.rows_of(row.index)) nested.push_back(json_of(detail));
      json.list(details.name, nested);
    }
    text += json.line();
  }
  return text;
}

}  // namespace perfsym::core
