#pragma once

#include "options/output_path.h"
#include "options/request.h"
#include "session/collection.h"

namespace perfsym::core {

/// Settles what reading for the request's export must find, and opens its output. Its format may also be "html" or
/// "svg", for a flame graph. Throws Error.
std::unique_ptr<OutputFile> prepare_export(Request& request, const OutputPath& path);
/// Reads the collection, which was opened for that request. Throws Error.
void write_export(Collection& collection, const Request& request, const OutputPath& path, OutputFile& output);

/// The flame graph of the collection's profile, which has given `answer` to a comparison.
std::string differential_flame_graph(Collection& collection, const Question& question, const Answer& answer,
                                     bool is_page);

}  // namespace perfsym::core
