#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/diagnostics.h"
#include "image/image.h"

namespace perfsym::core {

/// Pairs of a path's start as it was compiled, and where that is now.
using SourceMap = std::vector<std::pair<std::string, std::string>>;

/// The text of source lines. Each file is read once.
class SourceFiles {
 public:
  SourceFiles(SourceMap map, Diagnostics& diagnostics) : map_(std::move(map)), diagnostics_(diagnostics) {}

  /// Safe for a terminal, with tabs expanded. None if the file or the line is missing.
  std::optional<std::string> line(const SourcePosition& position);

 private:
  std::vector<std::string> read_lines(std::string_view compiled_path);

  SourceMap map_;
  Diagnostics& diagnostics_;
  std::map<std::string, std::vector<std::string>, std::less<>> files_;
};

}  // namespace perfsym::core
