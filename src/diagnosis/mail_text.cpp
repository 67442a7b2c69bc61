#include "diagnosis/mail_text.h"

#include <iconv.h>

#include <algorithm>

#include "base/text.h"

namespace perfsym::core {
namespace {

std::string as_utf8(std::string_view text) {
  if (!text.starts_with("\xff\xfe") && !text.starts_with("\xfe\xff")) return std::string(without_byte_order_mark(text));
  std::string input(text);
  std::string output(2 * text.size(), '\0');
  char* from = input.data();
  char* to = output.data();
  std::size_t input_left = input.size();
  std::size_t output_left = output.size();
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  if (reinterpret_cast<std::intptr_t>(converter) == -1) return input;
  iconv(converter, &from, &input_left, &to, &output_left);
  iconv_close(converter);
  output.resize(output.size() - output_left);
  return output;
}

std::string replaced(std::string_view text, std::string_view old_part, std::string_view new_part) {
  std::string result;
  for (std::size_t at = 0; (at = text.find(old_part)) != std::string_view::npos;
       text.remove_prefix(at + old_part.size()))
    result.append(text.substr(0, at)).append(new_part);
  return result.append(text);
}

}  // namespace

std::vector<MailLine> mail_lines(std::string_view text, bool joins_full_lines) {
  const std::string plain = replaced(as_utf8(text), "\xc2\xa0", " ");
  std::size_t widest = 0;
  for (std::string_view rest = plain; !rest.empty();) widest = std::max(widest, take_line(rest).size());
  std::vector<MailLine> lines;
  std::size_t number = 0;
  for (std::string_view rest = plain; !rest.empty();) {
    const std::size_t first_number = ++number;
    std::string_view part = take_line(rest);
    std::string line(part);
    // Quoted-printable mail marks its own breaks with '='.
    for (; !rest.empty() && (part.ends_with('=') ? part.size() >= 70 && !part.ends_with("==")
                                                 : joins_full_lines && part.size() == widest);
         ++number) {
      if (part.ends_with('=')) line.pop_back();
      line += part = take_line(rest);
    }
    const std::size_t start = std::min(line.size(), line.find_first_not_of("> |\t"));
    lines.push_back({first_number, part.size(), std::string(trimmed(std::string_view(line).substr(start)))});
  }
  return lines;
}

}  // namespace perfsym::core
