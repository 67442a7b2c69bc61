#pragma once

#include "cli/analysis.h"
#include "options/output_path.h"
#include "output/pages/profile_page.h"

namespace perfsym::core {

/// The explorer page and the private file beside it, as `view` and `run` make them.
class Explorer {
 public:
  /// After `input`'s own options.
  void declare(CommandLine& line, Request& input);

  /// Before the work. Throws Error.
  void open(const OutputPath& path, std::span<const std::string> inputs);
  void write(Analysis& analysis, const Request& input);
  /// Commits the files, says what they hold, and opens the page.
  void finish(Analysis& analysis, bool points_to_doctor);

  std::string title;

 private:
  Exploration exploration_{.code = Exploration::Code::beside};

  bool opens_ = true;
  OutputPath path_;
  OutputPath code_path_;
  std::unique_ptr<OutputFile> page_;
  std::unique_ptr<OutputFile> code_;
  WrittenPage written_;
};

}  // namespace perfsym::core
