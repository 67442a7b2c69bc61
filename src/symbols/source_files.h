#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "symbols/symbolizer.h"

namespace perfsym::core {

/// Pairs of a path's start as it was compiled, and where that is now.
using SourceMap = std::vector<std::pair<std::string, std::string>>;

/// The text of source lines. Each file is read once.
class SourceFiles {
 public:
  /// `symbolizer` is the one that has given the positions.
  SourceFiles(SourceMap map, Symbolizer& symbolizer, Diagnostics& diagnostics)
      : map_(std::move(map)), symbolizer_(symbolizer), diagnostics_(diagnostics) {}

  /// Safe for a terminal, with tabs expanded, and cut if it is long. None if the file or the line is missing, or if the
  /// file may not be used.
  std::optional<std::string> line(const SourcePosition& position);

 private:
  struct Text {
    std::string content;
    std::vector<std::uint32_t> line_starts;
  };

  [[nodiscard]] std::optional<std::string> mapped(std::string_view compiled_path) const;
  /// Throws Error.
  [[nodiscard]] std::string read_content(std::string_view compiled_path) const;

  SourceMap map_;
  Symbolizer& symbolizer_;
  Diagnostics& diagnostics_;
  std::map<std::string, Text, std::less<>> files_;
};

}  // namespace perfsym::core
