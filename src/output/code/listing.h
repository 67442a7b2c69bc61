#pragma once

#include <string>

#include "output/json_object.h"
#include "symbols/disassembler.h"
#include "symbols/source_files.h"
#include "symbols/symbolizer.h"

/// What the listings of traces and of functions have in common.
namespace perfsym::core {

struct ListingOptions {
  bool is_json = false;
  bool shows_source = false;
  SourceMap source_map;
};

/// The instruction's text, with the name of its target if it has one.
std::string instruction_text(const Instruction& instruction, const Image& image, Symbolizer& symbolizer);
/// "file.c:12 (inlined f)", and the line's text if `sources` is not null and has it; "" without a position.
std::string source_heading(const Resolution& resolution, SourceFiles* sources);
/// All keys but those for the thread, the run-time address and the counts.
JsonObject instruction_json(const Instruction& instruction, const Image& image, const Resolution& resolution,
                            Symbolizer& symbolizer, SourceFiles* sources);

}  // namespace perfsym::core
