#pragma once

#include <string>

#include "diagnosis/checkup.h"

namespace perfsym::core {

/// What `doctor` prints: the shares, then each finding with its cure.
std::string advice_text(const Checkup& checkup, const FileFinder& finder, bool is_json);

}  // namespace perfsym::core
