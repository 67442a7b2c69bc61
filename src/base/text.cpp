#include "base/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

namespace perfsym::core {
namespace {

constexpr bool is_blank(char c) { return c == ' ' || c == '\t'; }
constexpr bool is_plain_ascii(char c) { return c >= ' ' && c <= '~'; }

bool is_all_plain_ascii(std::string_view text) {
  constexpr std::size_t kStep = 16;
  // With a fixed length and no early exit, the compiler checks many bytes at once.
  for (; text.size() >= kStep; text.remove_prefix(kStep)) {
    std::uint8_t others = 0;
    for (std::size_t at = 0; at < kStep; ++at) others |= is_plain_ascii(text[at]) ? 0 : 1;
    if (others != 0) return false;
  }
  return std::ranges::all_of(text, is_plain_ascii);
}

/// The length of the well-formed, printable multi-byte character at the front of `text`, or 0.
std::size_t printable_sequence_length(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  const std::size_t length = lead >= 0xf8 ? 0 : lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : lead >= 0xc0 ? 2 : 0;
  if (length == 0 || length > text.size()) return 0;
  std::uint32_t code = lead & (0xffU >> (length + 1));
  for (std::size_t i = 1; i < length; ++i) {
    const auto next = static_cast<unsigned char>(text[i]);
    if ((next & 0xc0) != 0x80) return 0;
    code = code << 6 | (next & 0x3fU);
  }
  // Below 0xa0 are the C1 controls, which terminals obey too.
  constexpr std::uint32_t kSmallest[] = {0, 0, 0xa0, 0x800, 0x10000};
  const bool is_surrogate = code >= 0xd800 && code <= 0xdfff;
  const bool breaks_or_reorders = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
  const bool is_forbidden_in_xml = code == 0xfffe || code == 0xffff;
  if (code < kSmallest[length] || code > 0x10ffff || is_surrogate || breaks_or_reorders || is_forbidden_in_xml)
    return 0;
  return length;
}

std::optional<std::uint64_t> parse_number(std::string_view text, int base) {
  std::uint64_t value = 0;
  const char* const end = text.data() + text.size();
  const auto [stop, failure] = std::from_chars(text.data(), end, value, base);
  if (failure != std::errc() || stop != end) return std::nullopt;
  return value;
}

/// Copies printable characters beyond ASCII, and hands each other byte to `add_byte`.
template <class AddByte>
std::string escaped(std::string_view text, AddByte add_byte) {
  std::string result;
  result.reserve(text.size() + 2);
  while (!text.empty()) {
    const std::size_t length = printable_sequence_length(text);
    if (length == 0) {
      add_byte(result, text[0]);
    } else {
      result += text.substr(0, length);
    }
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return result;
}

}  // namespace

std::string printable(std::string_view text) {
  if (is_all_plain_ascii(text)) return std::string(text);
  return escaped(text, [](std::string& result, char c) {
    if (is_plain_ascii(c)) {
      result += c;
    } else {
      result += fmt::format("\\x{:02x}", static_cast<unsigned char>(c));
    }
  });
}

std::string json_string(std::string_view text) {
  const std::string body = escaped(text, [](std::string& result, char c) {
    const auto byte = static_cast<unsigned char>(c);
    // In a script element only "</" and "<!" mean anything, so template brackets can stay readable.
    const bool would_open_markup = (c == '/' || c == '!') && result.ends_with('<');
    if (c == '"' || c == '\\') {
      result += {'\\', c};
    } else if (is_plain_ascii(c) && !would_open_markup) {
      result += c;
    } else {
      result += byte < 0x80 ? fmt::format("\\u{:04x}", byte) : fmt::format("\\\\x{:02x}", byte);
    }
  });
  return '"' + body + '"';
}

std::string xml_text(std::string_view text) {
  std::string result;
  for (const char c : printable(text)) {
    switch (c) {
      case '<': result += "&lt;"; break;
      case '>': result += "&gt;"; break;
      case '&': result += "&amp;"; break;
      case '"': result += "&quot;"; break;
      case '\'': result += "&#39;"; break;
      default: result += c;
    }
  }
  return result;
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  const std::size_t first = text.find_first_not_of(kSpace);
  return first == std::string_view::npos ? "" : text.substr(first, text.find_last_not_of(kSpace) + 1 - first);
}

std::string_view without_byte_order_mark(std::string_view text) {
  return text.starts_with("\xef\xbb\xbf") ? text.substr(3) : text;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (;;) {
    const std::size_t end = text.find(separator);
    parts.push_back(text.substr(0, end));
    if (end == std::string_view::npos) return parts;
    text.remove_prefix(end + 1);
  }
}

std::string_view take_line(std::string_view& text) {
  // Searching in windows keeps memchr's speed without rescanning a text that has only one of the two endings.
  constexpr std::size_t kWindow = 128;
  std::size_t end = 0;
  for (bool found = false; !found && end < text.size();) {
    std::string_view window = text.substr(end, kWindow);
    const std::size_t size = window.size();
    window = window.substr(0, window.find('\n'));
    window = window.substr(0, window.find('\r'));
    end += window.size();
    found = window.size() < size;
  }
  const std::string_view line = text.substr(0, end);
  text.remove_prefix(end);
  text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(1, text.size()));
  return line;
}

std::string_view take_word(std::string_view& text) {
  std::size_t start = 0;
  while (start < text.size() && is_blank(text[start])) ++start;
  std::size_t end = start;
  while (end < text.size() && !is_blank(text[end])) ++end;
  const std::string_view word = text.substr(start, end - start);
  text.remove_prefix(end);
  return word;
}

std::optional<std::uint64_t> parse_hex(std::string_view text) {
  if (text.starts_with("0x") || text.starts_with("0X")) text.remove_prefix(2);
  return parse_number(text, 16);
}

std::optional<std::uint64_t> parse_decimal(std::string_view text) { return parse_number(text, 10); }

std::optional<std::uint64_t> parse_seconds(std::string_view text) {
  constexpr std::size_t kDigits = 9;
  const std::size_t point = std::min(text.find('.'), text.size());
  std::string fraction(text.substr(std::min(point + 1, text.size())));
  if (fraction.size() > kDigits || (point == 0 && fraction.empty())) return std::nullopt;
  fraction.resize(kDigits, '0');
  return parse_decimal(std::string(text.substr(0, point)) + fraction);
}

std::string seconds(std::uint64_t nanoseconds) {
  return fmt::format("{}.{:09}", nanoseconds / 1'000'000'000, nanoseconds % 1'000'000'000);
}

std::string_view base_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

std::string_view folder_of(std::string_view path) {
  const std::size_t slash = path.rfind('/');
  return slash == std::string_view::npos ? "." : path.substr(0, slash);
}

std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace perfsym::core
