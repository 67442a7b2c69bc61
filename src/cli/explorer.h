#pragma once

#include "cli/analysis.h"
#include "cli/output_path.h"
#include "output/pages/profile_page.h"

namespace perfsym::core {

/// The explorer page and the private file beside it, as `view` and `run` make them.
class Explorer {
 public:
  /// After `input`'s own options.
  void declare(CommandLine& line);

  /// Before the work. Throws Error.
  void open(const OutputPath& path, std::span<const std::string> inputs);
  /// Returns the profile that the page shows.
  Profile write(Analysis& analysis, const InputOptions& input);
  /// Commits the files, says what they hold, and opens the page.
  void finish(Analysis& analysis, bool points_to_doctor);

  std::string title;

 private:
  Exploration exploration_{.code = Exploration::Code::beside};
  Weight weight_ = Weight::period;
  bool opens_ = true;
  OutputPath path_;
  OutputPath code_path_;
  std::unique_ptr<OutputFile> page_;
  std::unique_ptr<OutputFile> code_;
  WrittenPage written_;
};

}  // namespace perfsym::core
