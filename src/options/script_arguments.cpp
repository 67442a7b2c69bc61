#include "options/script_arguments.h"

namespace perfsym::core {

void ScriptArguments::declare(CommandLine& line) {
  input.session.samples.trace = {.branches = true};
  line.option("-F,--fields", "LIST", "Fields to print: a,b or +a,-b, after an optional hw: sw: trace: or raw:",
              [this](const std::string& list) { text.fields.apply(list); });
  line.flag("--ns", "Print times in nanoseconds", text.has_nanoseconds);
  line.flag("-G,--hide-call-graph", "Print only the sampled address", text.hides_chains);
  line.flag("--full-source-path", "Print whole paths in srcline", text.has_full_paths);
  line.flag("--header", "Describe the recording first", shows_header);
  line.flag("--header-only", "Only describe the recording", shows_only_header);
  line.flag("--show-mmap-events", "Print mmap records too", text.records.mmaps);
  line.flag("--show-task-events", "Print fork, comm and exit records too", text.records.tasks);
  line.flag("--show-switch-events", "Print context switches too", text.records.switches);
  line.flag("--show-lost-events", "Print records of losses too", text.records.losses);
  input.session.stacks.undoes_skid = false;
  line.option("-s,--script", "FILE", "Run a Python script that was written for perf", python_script);
  line.option("ARGUMENT", "ARGUMENT", "For the Python script, after --", python_arguments);
  input.declare(line);
}

}  // namespace perfsym::core
