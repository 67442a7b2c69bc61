#pragma once

#include "query/table.h"
#include "store/code_reader.h"

namespace perfsym::core {

/// The columns that the listings of functions and of traces have in common.
void add_instruction_columns(Table& table, const std::vector<ListedInstruction>& instructions);

}  // namespace perfsym::core
