#pragma once

#include <optional>

#include "cli/options/command_line.h"
#include "profile/profile.h"

namespace perfsym::core {

inline void declare_weight(CommandLine& line, std::optional<Weight>& weight, std::string_view usual) {
  line.choice("--weight", "samples|period",
              "Count samples, or add up their periods (default: " + std::string(usual) + ")",
              [&weight](std::size_t index) { weight = static_cast<Weight>(index); });
}

}  // namespace perfsym::core
