#pragma once

#include "base/output_file.h"
#include "query/table.h"

namespace perfsym::core {

/// Fails now, if it would fail later.
void require_sqlite();
/// With `are_samples`, they are the tables of a profile, and get views for common questions. Throws Error.
void write_sqlite(std::deque<Table> tables, bool are_samples, OutputFile& output);

/// The tables of a profile. Throws Error.
std::deque<Table> read_sqlite(const std::string& path);

}  // namespace perfsym::core
