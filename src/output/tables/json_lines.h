#pragma once

#include "output/json_object.h"
#include "query/table.h"

namespace perfsym::core {

JsonObject json_of(const Table::Row& row);
/// A line for each row of one table. Those of others whose first column is `row` are nested in theirs.
std::string json_lines(const std::deque<Table>& tables, std::size_t table = 0);

}  // namespace perfsym::core
