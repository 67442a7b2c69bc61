#pragma once

#include "code/code_knowledge.h"
#include "stacks/stack_builder.h"
#include "symbols/disassembler.h"

namespace perfsym::core {

/// The field `brstackinsn`: the instructions that ran between a sample's branch records, and up to its own address.
std::string branch_listing(const StackedSample& sample, CodeKnowledge& code, Disassembler& disassembler);

}  // namespace perfsym::core
