#pragma once

#include <sys/types.h>

#include <map>

#include "machine/change.h"

namespace perfsym::core {

/// The variables of the environment with which runtimes name the code that they generate.
std::vector<std::pair<std::string, std::string>> jit_settings();
/// A running JVM writes its map on request. Other runtimes cannot be asked.
void ask_for_jit_symbols(pid_t pid);

/// Holds on to the files in which runtimes name their code, as these may lie where only their process can see them.
class JitFiles {
 public:
  /// For each change, while its process runs.
  void note(const Change& change);
  /// Copies them beside the recording. With `removes`, those that `jit_settings` has caused then go. Throws Error.
  void keep(const std::string& recording, bool removes) const;

 private:
  struct Entry {
    File folder;
    std::string name;
  };

  std::map<std::string, Entry> files_;  ///< By the name that the recording knows.
};

}  // namespace perfsym::core
