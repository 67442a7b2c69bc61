#pragma once

#include <string>

#include "diagnosis/map_source.h"
#include "pipeline/pipeline.h"

namespace perfsym::core {

/// Each thing that the address has meant, step by step.
std::string explain_address(MapSource& source, RuntimeAddress address, const MapQuery& query);
/// The walk of one stack. Samples count from 1, as `script` prints them. Throws Error if there are fewer.
std::string explain_sample(const Workload& workload, std::uint64_t number, bool is_json);

}  // namespace perfsym::core
