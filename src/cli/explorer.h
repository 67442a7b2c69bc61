#pragma once

#include "cli/analysis.h"
#include "output/pages/profile_page.h"

namespace perfsym::core {

/// The explorer page, as `view` and `run` make it.
class Explorer {
 public:
  /// After `input`'s own options.
  void declare(CommandLine& line);
  /// Returns the unedited profile that the page shows.
  Profile write(Analysis& analysis, const InputOptions& input, OutputFile& output);
  /// Says what the finished page holds, and opens it.
  void present(const std::string& path) const;

  std::string title;

 private:
  Exploration exploration_;
  SourceMap source_map_;
  std::optional<Weight> weight_;
  bool holds_source_ = true;
  bool opens_ = true;
  WrittenPage written_;
};

}  // namespace perfsym::core
