#pragma once

#include "query/question.h"

namespace perfsym::core {

/// The text of an answer, as the command that gives it prints it.
struct Listing {
  struct Line {
    std::string text;
    std::string subject;  ///< The function or thread that it is a row of, or "".
  };

  /// For `report` and `annotate`. A failure becomes its text.
  void add(const Profile& profile, const Question& question, std::size_t width);
  void add(std::string_view text);

  std::vector<Line> lines;
  std::size_t costliest = 0;  ///< Where to start.
};

}  // namespace perfsym::core
