#pragma once

#include "ingest/executed_code.h"

namespace perfsym::core {

/// The file that `name` means by its path or its last part; without a name, the only one. Throws Error.
const Image& feedback_binary(const ExecutedCode& code, const std::string& name);
/// For `create_llvm_prof --profiler=text`, which up to 0.19 counts addresses from the first segment, and later in the
/// file.
std::string autofdo_text(const ExecutedCode& code, const Image& binary, bool has_file_offsets);
/// For `perf2bolt -pa`.
std::string bolt_text(const ExecutedCode& code, const Image& binary);

}  // namespace perfsym::core
