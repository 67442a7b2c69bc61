#pragma once

#include "options/command_line.h"
#include "record/recorder.h"

namespace perfsym::core {

/// What to record, and how often.
void declare_targets(CommandLine& line, RecorderOptions& options);
/// Throws Error.
void check_targets(const RecorderOptions& options, const std::vector<std::string>& command);

}  // namespace perfsym::core
