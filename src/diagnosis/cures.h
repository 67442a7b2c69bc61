#pragma once

#include <map>
#include <string>

#include "diagnosis/checkup.h"
#include "files/file_finder.h"
#include "recording/metadata.h"

namespace perfsym::core {

struct Advice {
  std::string problem;
  std::string cure;
};

/// A cause, such as "late-module", in words.
std::string_view problem_of(std::string_view cause);

/// Puts findings into words. It leaves out the cures that the user has already tried.
class Cures {
 public:
  Cures(const Checkup& checkup, const Metadata& metadata, const FileFinder& finder);

  [[nodiscard]] Advice advice_for(const Finding& finding) const;

 private:
  [[nodiscard]] Advice dump_advice() const;
  [[nodiscard]] std::vector<std::string> runtime_cures(const Finding& finding) const;
  [[nodiscard]] bool was_tried(std::string_view cure) const;

  const Checkup& checkup_;
  bool is_of_run_;
  std::vector<std::string_view> tried_;                       ///< Words by which cures are known.
  std::multimap<std::string_view, const Attempt*> refusals_;  ///< By binary.
};

}  // namespace perfsym::core
