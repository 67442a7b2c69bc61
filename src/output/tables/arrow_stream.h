#pragma once

#include <memory>

#include "query/table.h"

struct ArrowArrayStream;

namespace perfsym::core {

/// Fills in Arrow's C stream interface. Its batches point into the table, and keep it alive.
void open_arrow_stream(std::shared_ptr<const Table> table, ArrowArrayStream* stream);

}  // namespace perfsym::core
