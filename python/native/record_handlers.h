#pragma once

#include "objects.h"
#include "recording/record.h"

namespace perfsym::core {

/// Calls the handler that perf would for a record other than a sample, if it is in `handlers`. Throws CorruptInput.
void call_record_handler(const Record& record, const py::Object& handlers);

}  // namespace perfsym::core
