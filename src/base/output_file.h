#pragma once

#include <string>
#include <string_view>

#include "base/file.h"

namespace perfsym::core {

struct OutputRules {
  bool is_private = false;    ///< It holds a program's memory or source, so only its owner may read it.
  bool follows_link = false;  ///< Only for a name that the user gave. Whatever lies under another name is replaced.
};

/// Output that appears under its name whole, on `commit`, or not at all. Pipes and devices are written directly.
class OutputFile {
 public:
  /// Of the unfinished files that have a name.
  static constexpr std::string_view kDraftEnding = ".part";

  /// "-" is standard output.
  explicit OutputFile(const std::string& path, OutputRules rules = {});
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::string_view text) { file_.write(as_bytes(text)); }
  void commit();
  /// For an output that is mapped, or stays valid while it grows under its name.
  [[nodiscard]] const File& file() const { return file_; }

  /// The path that it gets on `commit`; empty for a pipe or a device.
  [[nodiscard]] const std::string& target() const { return target_; }

  /// Removes the unfinished file of a file system that has no nameless ones. Safe in a signal handler.
  static void discard_unfinished();

 private:
  void create_draft(const std::string& path, OutputRules rules);

  File file_;
  std::string target_;  ///< Empty when writing directly.
  std::string draft_;
  bool draft_has_name_ = false;
};

}  // namespace perfsym::core
