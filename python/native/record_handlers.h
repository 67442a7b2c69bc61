#pragma once

#include "recording/record.h"
#include "texts.h"

namespace perfsym::core {

/// Calls the handler that perf would for a record other than a sample, if it is in `handlers`. Throws CorruptInput.
void call_record_handler(const Record& record, const py::dict& handlers);

}  // namespace perfsym::core
