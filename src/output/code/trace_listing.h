#pragma once

#include "base/output_file.h"
#include "output/code/listing.h"
#include "session/session.h"

namespace perfsym::core {

/// Lists the instructions that a recording's trace says were executed. Throws Error if it has no trace.
void write_trace_listing(Session& session, const ListingOptions& options, OutputFile& output);

}  // namespace perfsym::core
