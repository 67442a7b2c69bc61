#pragma once

#include <string>

#include "diagnosis/cures.h"

namespace perfsym::core {

/// What `doctor` prints: the shares, then each finding with its cure.
std::string advice_text(const Checkup& checkup, const Cures& cures, bool has_warnings, bool is_json);

}  // namespace perfsym::core
