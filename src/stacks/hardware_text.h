#pragma once

#include <string>

#include "recording/sample.h"
#include "unwind/architecture.h"

/// What processors add to a sample, in perf's words.
namespace perfsym::core {

/// " ABI:2    AX:0x1 ...". Without an architecture, registers go by number.
std::string registers_text(const SampledRegisters& registers, const Architecture* architecture);
/// "/P/-/-/4//- ", which follows the two addresses of a branch.
std::string branch_flags_text(const Branch& branch);
/// "L1 hit", or "N/A".
std::string memory_level_text(std::uint64_t source);
/// "|OP LOAD|LVL L1 hit|SNP None|TLB L1 or L2 hit|LCK No|BLK  N/A".
std::string data_source_text(std::uint64_t source);

}  // namespace perfsym::core
