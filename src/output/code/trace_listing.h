#pragma once

#include "base/output_file.h"
#include "code/code_knowledge.h"
#include "output/code/listing.h"
#include "samples/sample_source.h"

namespace perfsym::core {

/// Lists the instructions that a recording's trace says were executed.
void write_trace_listing(SampleSource& source, CodeKnowledge& code, const ListingOptions& options, OutputFile& output);

}  // namespace perfsym::core
