#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "symbols/symbolizer.h"

namespace perfsym::core {

/// The text of source lines. Each file is read once.
class SourceFiles {
 public:
  /// `symbolizer` is the one that has given the positions.
  SourceFiles(Symbolizer& symbolizer, Diagnostics& diagnostics) : symbolizer_(symbolizer), diagnostics_(diagnostics) {}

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

  Symbolizer& symbolizer_;
  Diagnostics& diagnostics_;
  std::map<std::string, Text, std::less<>> files_;
};

}  // namespace perfsym::core
