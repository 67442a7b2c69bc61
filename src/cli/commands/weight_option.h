#pragma once

#include "options/command_line.h"
#include "store/profile.h"

namespace perfsym::core {

/// `weight` is a Weight, or an optional one.
template <class Target>
void declare_weight(CommandLine& line, Target& weight) {
  line.choice("--weight", "samples|period", "Count samples, or add up their periods (default)",
              [&weight](std::size_t index) { weight = static_cast<Weight>(index); });
}

}  // namespace perfsym::core
