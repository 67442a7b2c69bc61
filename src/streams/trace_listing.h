#pragma once

#include "base/output_file.h"
#include "code/code_knowledge.h"
#include "samples/sample_source.h"

namespace perfsym::core {

/// Lists the instructions that a recording's trace says were executed.
void write_trace_listing(SampleSource& source, CodeKnowledge& code, bool is_json, bool shows_source,
                         OutputFile& output);

}  // namespace perfsym::core
