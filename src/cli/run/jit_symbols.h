#pragma once

#include <sys/types.h>

#include <map>

#include "machine/change.h"

namespace perfsym::core {

/// The variables of the environment with which runtimes name the code that they generate.
std::vector<std::pair<std::string, std::string>> jit_settings();

/// Has the JVMs among running processes name their code for as long as this lives. Other runtimes cannot be asked.
class AttachedJvms {
 public:
  explicit AttachedJvms(const std::vector<std::int32_t>& pids);
  AttachedJvms(const AttachedJvms&) = delete;
  AttachedJvms& operator=(const AttachedJvms&) = delete;
  ~AttachedJvms();

  /// Those that refuse the agent write a map of the present moment.
  void ask_for_maps() const;

 private:
  /// Throws Error.
  void load_agent(std::int32_t pid);

  /// By folder and name. The removal of its dump ends an agent's work.
  std::vector<std::pair<File, std::string>> made_files_;
  std::vector<std::int32_t> without_agent_;
};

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
    File dump;  ///< Another recorder may remove it.
  };

  std::map<std::string, Entry> files_;  ///< By the name that the recording knows.
};

}  // namespace perfsym::core
