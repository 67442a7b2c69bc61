#pragma once

#include "code/code_knowledge.h"
#include "store/code_reader.h"
#include "symbols/disassembler.h"

namespace perfsym::core {

/// `resolution` is null if no lines are wanted.
ListedInstruction listed_instruction(const Instruction& instruction, const Image& image, ElfAddress address,
                                     const Resolution* resolution, Symbolizer& symbolizer);

std::shared_ptr<CodeReader> make_code_reader(std::shared_ptr<CodeKnowledge> code, Rows<BinaryId, const Image*> images);

}  // namespace perfsym::core
