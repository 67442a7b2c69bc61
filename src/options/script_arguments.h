#pragma once

#include "options/request.h"
#include "streams/script/script_sink.h"

namespace perfsym::core {

/// The options of `script`. The Python module reads them too, when it runs a script.
struct ScriptArguments {
  void declare(CommandLine& line);

  Request input;
  ScriptOptions text;
  bool shows_header = false;
  bool shows_only_header = false;
  std::string python_script;
  std::vector<std::string> python_arguments;
};

}  // namespace perfsym::core
