#pragma once

#include "diagnosis/cures.h"
#include "query/table.h"

namespace perfsym::core {

/// The tables `summary` and `causes`, in which each finding has its cure.
std::deque<Table> advice_tables(const Checkup& checkup, const Metadata& metadata, const FileFinder& finder);

}  // namespace perfsym::core
