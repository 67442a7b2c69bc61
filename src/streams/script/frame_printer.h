#pragma once

#include <array>
#include <string>
#include <vector>

#include "base/once_table.h"
#include "base/text_buffer.h"
#include "streams/script/fields.h"
#include "symbols/symbolizer.h"
#include "unwind/stack.h"

namespace perfsym::core {

/// perf prints a return address as it is only if the kernel recorded it, and otherwise one less.
inline RuntimeAddress printed_address(const StackFrame& frame) {
  return frame.found_by == FoundBy::recorded_chain || frame.found_by == FoundBy::link_register ? frame.ip
                                                                                               : frame.lookup_address();
}

/// Prints code addresses with one choice of fields. Each location is formatted once. Safe on any thread.
class FramePrinter {
 public:
  FramePrinter(Symbolizer& symbolizer, Fields fields, bool has_full_paths)
      : symbolizer_(symbolizer), fields_(fields), has_full_paths_(has_full_paths) {}

  /// A line for each frame, inlined ones too.
  void add_chain(TextBuffer& text, const Stack& stack);
  /// The address, its function and its file, within a line.
  void add_address(TextBuffer& text, std::uint64_t address, const Location& location);
  /// The line that follows, if source lines are wanted.
  void add_source_line(TextBuffer& text, const Location& location);

  /// "name+0x24". `step` is how far the printed address is past the location.
  static std::string symbol_text(const Resolution& resolution, const SourceFrame& frame, bool has_offset,
                                 unsigned step = 0);
  /// " (/bin/true)", or "" if not wanted.
  [[nodiscard]] std::string file_text(const Location& location, unsigned step = 0) const;

 private:
  /// The lines as they are for one run-time address. There is one for each location, so it is kept small.
  struct Lines {
    std::unique_ptr<char[]> text;
    std::uint64_t address = 0;
    std::uint32_t size = 0;
    bool has_inlines = false;
  };

  Lines make_lines(const Location& location, std::uint64_t address, unsigned step);
  [[nodiscard]] std::string source_text(const SourceFrame& frame) const;

  Symbolizer& symbolizer_;
  Fields fields_;
  bool has_full_paths_;
  std::array<OnceTable<Lines>, 2> lines_;  ///< By step.
  OnceTable<std::string> names_;
};

}  // namespace perfsym::core
