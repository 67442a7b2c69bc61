#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace perfsym::core {

/// `text` with control characters and invalid UTF-8 spelled `\xNN`, so that it is safe in a terminal and on one line.
std::string printable(std::string_view text);

/// A quoted JSON string that is also safe inside a <script> element. Invalid UTF-8 is spelled `\xNN`.
std::string json_string(std::string_view text);

/// Text for XML or HTML content and attributes.
std::string xml_text(std::string_view text);

std::string_view trimmed(std::string_view text);
std::string_view without_byte_order_mark(std::string_view text);
std::vector<std::string_view> split(std::string_view text, char separator);

/// Removes and returns the first line, without its LF, CRLF or lone CR.
std::string_view take_line(std::string_view& text);
/// Removes and returns the first run of characters other than spaces and tabs.
std::string_view take_word(std::string_view& text);

/// The whole of `text` as a number. Hexadecimal may start with 0x.
std::optional<std::uint64_t> parse_hex(std::string_view text);
std::optional<std::uint64_t> parse_decimal(std::string_view text);
/// `SECONDS[.FRACTION]` in nanoseconds.
std::optional<std::uint64_t> parse_seconds(std::string_view text);
/// "668.184339000".
std::string seconds(std::uint64_t nanoseconds);

std::string_view base_name(std::string_view path);
/// Without the last slash: "" for a file in the root, "." for a bare name.
std::string_view folder_of(std::string_view path);

/// "1 sample", "2 samples".
std::string counted(std::uint64_t count, std::string_view noun);

}  // namespace perfsym::core
