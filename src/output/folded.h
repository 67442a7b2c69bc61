#pragma once

#include "base/output_file.h"
#include "query/call_tree.h"

namespace perfsym::core {

/// `root;...;leaf COUNT` for each stack of a sorted tree.
void write_folded(const CallTree& tree, OutputFile& output);

}  // namespace perfsym::core
