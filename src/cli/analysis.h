#pragma once

#include "base/output_file.h"
#include "options/request.h"
#include "session/collection.h"

namespace perfsym::core {

/// A command's pass over its recordings, with the progress, warnings and hints that go with it.
class Analysis : public Collection {
 public:
  /// `prints_as_it_goes` says that text goes to standard output meanwhile, which progress must not garble.
  explicit Analysis(const Request& request, bool prints_as_it_goes = false);

  /// Ends a text with what the recordings lack, unless it goes to a terminal, where the warnings follow it.
  void note_damage(OutputFile& output) const;
  /// Commits the complete output, unless a file has changed meanwhile. Throws Error for that, and if a recording is
  /// corrupt.
  void finish(OutputFile& output, bool points_to_doctor = true);

 private:
  bool is_strict_;
};

/// Prints the first few, or all of them if PERFSYM_ALL_WARNINGS is set.
void print_warnings(const std::vector<std::string>& warnings);

}  // namespace perfsym::core
