#pragma once

#include <string>

#include "code/code_knowledge.h"
#include "output/json_object.h"

namespace perfsym::core {

/// An explanation in both of its forms.
struct Steps {
  void add(std::string_view label, std::string_view line) {
    text += fmt::format("  {:12} {}\n", label, printable(line));
  }

  std::string text;
  JsonObject json;
};

/// From a run-time address in `mapping` to its source line and its unwind rule.
void explain_lookup(CodeKnowledge& code, const Mapping& mapping, RuntimeAddress address, bool lists_files,
                    Steps& steps);

}  // namespace perfsym::core
