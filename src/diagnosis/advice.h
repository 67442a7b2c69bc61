#pragma once

#include <string>

#include "diagnosis/cures.h"
#include "output/json_object.h"

namespace perfsym::core {

/// What `doctor` prints: the shares, then each finding with its cure.
std::string advice_text(const Checkup& checkup, const Cures& cures, bool has_warnings, bool is_json);
/// The same findings, for the explorer page.
std::vector<JsonObject> page_findings(const Checkup& checkup, const Cures& cures);

}  // namespace perfsym::core
