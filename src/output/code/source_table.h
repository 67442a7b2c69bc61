#pragma once

#include <map>

#include "output/code/listing.h"
#include "store/profile.h"

namespace perfsym::core {

using LineCosts = std::map<std::pair<std::string_view, std::uint32_t>, Costs>;  ///< By file and line.

/// The lines that cost something, as shares of `whole`, with a few around each if `sources` is not null.
std::string source_table(const LineCosts& lines, const Cost& whole, SourceFiles* sources);
/// The same for programs, without the lines around.
std::string source_json(const LineCosts& lines, SourceFiles* sources);
/// The keys `samples`, `period`, `total_samples` and `total_period`, each after `prefix`.
JsonObject& add_costs(JsonObject& json, const std::string& prefix, const Costs& costs);
/// Self and Total in 8 columns each, and blank where they are 0.
std::string shares_text(const Costs& costs, const Cost& whole);

}  // namespace perfsym::core
