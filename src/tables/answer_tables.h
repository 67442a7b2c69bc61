#pragma once

#include "query/delays.h"
#include "query/executed_code.h"
#include "tables/data_table.h"

namespace perfsym::core {

/// The rows of `report`, for each event.
DataTable sum_table(const Profile& profile, const SortKeys& keys);
/// The rows of `waits` or of `latency`.
DataTable delay_table(std::span<const Delay> delays, bool are_waits);
/// `ranges` and `branches`.
std::vector<DataTable> executed_tables(const ExecutedCode& code, Symbolizer& symbolizer);

}  // namespace perfsym::core
