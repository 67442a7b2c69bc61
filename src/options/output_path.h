#pragma once

#include <memory>
#include <span>
#include <string>

#include "base/output_file.h"
#include "options/command_line.h"

namespace perfsym::core {

/// What a command writes.
struct OutputKind {
  enum class Stores : std::uint8_t { nothing, recording, archive };

  std::string_view endings;  ///< Those of the well-known endings that fit it, between spaces.
  bool is_private = false;
  Stores stores = Stores::nothing;
};

inline constexpr OutputKind kPrivateText{.is_private = true};
inline constexpr OutputKind kRecordingOutput{"", true, OutputKind::Stores::recording};
inline constexpr OutputKind kArchiveOutput{".zst .gz .tgz .xz .tar", true, OutputKind::Stores::archive};

/// Where an output goes.
struct OutputPath {
  /// Throws Error if the ending promises another format, or if an input or another kind of recording lies there.
  [[nodiscard]] std::unique_ptr<OutputFile> open(const OutputKind& kind,
                                                 std::span<const std::string> inputs = {}) const;
  /// For an option.
  CommandLine::Setter setter();

  [[nodiscard]] bool is_standard_output() const { return path == "-"; }
  [[nodiscard]] bool ends_with(std::string_view ending) const { return path.ends_with(ending); }

  std::string path = "-";
  bool is_typed = false;  ///< By the user.
};

}  // namespace perfsym::core
