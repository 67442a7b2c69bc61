#include "cli/run/jit_symbols.h"

#include <fmt/format.h>

#include <filesystem>

#include "base/error.h"
#include "base/file.h"
#include "base/input_stream.h"
#include "base/limits.h"
#include "base/text.h"
#include "cli/run/process.h"
#include "cli/terminal.h"

namespace perfsym::core {

std::vector<std::pair<std::string, std::string>> jit_settings() {
  std::vector<std::pair<std::string, std::string>> settings;
  for (const auto& [name, value] : {std::pair("PYTHONPERFSUPPORT", "1"), {"DOTNET_PerfMapEnabled", "3"}}) {
    if (environment(name).empty()) settings.emplace_back(name, value);
  }
  // The user's own options come later, and so count for more.
  for (const auto& [name, options] : {std::pair("NODE_OPTIONS", "--perf-basic-prof --interpreted-frames-native-stack"),
                                      {"JAVA_TOOL_OPTIONS",
                                       "-XX:+IgnoreUnrecognizedVMOptions -XX:+UnlockDiagnosticVMOptions "
                                       "-XX:+DumpPerfMapAtExit -XX:+PreserveFramePointer"}})
    settings.emplace_back(name, trimmed(fmt::format("{} {}", options, environment(name))));
  return settings;
}

void ask_for_jit_symbols(pid_t pid) try {
  if (read_small_file(fmt::format("/proc/{}/maps", pid)).find("/libjvm.so") != std::string::npos)
    output_of({"jcmd", std::to_string(pid), "Compiler.perfmap"});
} catch (const FileError& error) {
  tell(fmt::format("warning: Java's methods may have no names ({}); install a JDK", error.what()));
}

void remove_node_logs(const std::set<std::int32_t>& pids) {
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(".", ignored)) {
    const std::string name = entry.path().filename();
    const std::vector<std::string_view> parts = split(name, '-');
    const bool is_ours = parts.size() == 4 && parts[0] == "isolate" && parts[3] == "v8.log" &&
                         pids.contains(static_cast<std::int32_t>(parse_decimal(parts[2]).value_or(0)));
    // One that the user has asked for lists code.
    if (is_ours && entry.file_size(ignored) < limits::kMebibyte &&
        read_small_file(name).find("\ncode-creation") == std::string::npos)
      std::filesystem::remove(entry, ignored);
  }
}

}  // namespace perfsym::core
