#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/text.h"
#include "image/image.h"
#include "store/profile.h"

/// Numbers and names as people read them.
namespace perfsym::core {

/// What the weights of a profile measure.
enum class Unit : std::uint8_t { samples, events, nanoseconds };

Unit unit_of(const Event& event, Weight weight);
/// "1.25 s", "340 ms" or "12,345".
std::string amount(std::uint64_t value, Unit unit);
/// 0 if `whole` is.
double percent_of(std::uint64_t part, std::uint64_t whole);
/// "12.34%".
std::string percentage(std::uint64_t part, std::uint64_t whole);
/// "file:line", safe for a terminal, or "".
std::string position_text(const SourcePosition& position, bool has_full_path);

}  // namespace perfsym::core
