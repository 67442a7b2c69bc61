#pragma once

#include "base/output_file.h"
#include "tables/data_table.h"

namespace perfsym::core {

/// Fails now, if it would fail later.
void require_sqlite();
/// The tables of a profile, and views for common questions. Throws Error.
void write_sqlite(std::span<const DataTable> tables, OutputFile& output);

}  // namespace perfsym::core
