#include "cli/browser/listing.h"

#include "base/error.h"
#include "base/text.h"
#include "output/text/answer_text.h"

namespace perfsym::core {

void Listing::add(std::string_view text) {
  while (!text.empty()) lines.push_back({printable(take_line(text))});
}

void Listing::add(const Profile& profile, const Question& question, std::size_t width) try {
  if (question.kind == Question::Kind::annotate) {
    add(annotation_text(annotate(profile, question)));
    // Each line starts with its Self, and they are aligned.
    const auto self = [](const Line& line) {
      return line.text.find('%') < 8 ? line.text.substr(0, line.text.find('%')) : "";
    };
    costliest = static_cast<std::size_t>(std::ranges::max_element(lines, {}, self) - lines.begin());
    return;
  }
  const Answer answer = sum_up(profile, question);
  const std::size_t first_row = lines.size() + answer.wholes.size() + 2;
  add(report_text(answer, question, {.width = width}));
  for (const Table::Row& row : answer.tables.front().rows()) {
    if (first_row + row.index < lines.size())
      lines[first_row + row.index].subject = row.text(row.has("function") ? "function" : "comm");
  }
  if (costliest == 0) costliest = first_row;
} catch (const Error& error) {
  add(error.what());
}

}  // namespace perfsym::core
