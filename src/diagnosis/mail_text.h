#pragma once

#include <string>
#include <string_view>
#include <vector>

/// Undoes what mail programs and editors do to pasted lines.
namespace perfsym::core {

struct MailLine {
  std::size_t number = 0;  ///< From 1.
  std::size_t width = 0;   ///< As it was in the text.
  std::string text;        ///< Without quote marks and outer spaces.
};

/// With `joins_full_lines`, a line as wide as the widest goes on in the next, as when a terminal has folded it.
std::vector<MailLine> mail_lines(std::string_view text, bool joins_full_lines);

}  // namespace perfsym::core
