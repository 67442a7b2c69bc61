#pragma once

#include <cstdint>
#include <string>

namespace perfsym::core {

/// "" if it has none. `architecture` is as uname gives it. Throws MissingPart.
std::string system_call_name(std::string architecture, std::int32_t number);

}  // namespace perfsym::core
