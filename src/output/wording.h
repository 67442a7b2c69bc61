#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/text.h"
#include "query/question.h"

/// Numbers and names as people read them.
namespace perfsym::core {

/// What the weights of a profile measure.
enum class Unit : std::uint8_t { samples, events, nanoseconds };

Unit unit_of(const Profile::Event& event, Weight weight);
/// "1.25 s", "340 ms" or "12,345".
std::string amount(std::uint64_t value, Unit unit);

/// "12.34%".
std::string percentage(std::uint64_t part, std::uint64_t whole);
/// "file:line", safe for a terminal, or "".
std::string position_text(std::string_view file, std::uint32_t line, bool has_full_path);

/// "3,000 samples of cpu-clock, 1.50 s", how much of that edits have kept, and how much is stitched.
std::string summary_of(const Whole& whole);
/// "file.c:12 (inlined f)", and the text of that line if there is one; "" without a file.
std::string source_heading(std::string_view file, std::uint32_t line, std::string_view inlined,
                           std::string_view source);

}  // namespace perfsym::core
