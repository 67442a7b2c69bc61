#include "diagnosis/runtimes.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace perfsym::core {

const Runtime* Runtime::of_file(std::string_view path) {
  static constexpr auto kRuntimes = std::to_array<Runtime>({
      {"jvm.so", "run java with -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit",
       "run java with -XX:+PreserveFramePointer, and record with -g"},
      {"node", "run node with --perf-prof, and record with -k mono", "record with -g, as V8 keeps frame pointers"},
      {"python", "run Python 3.12 or later with -X perf",
       "run Python 3.13 or later with -X perf_jit, and record with -k mono --call-graph dwarf,32768"},
      {"coreclr.so", "set DOTNET_PerfMapEnabled=1", "record with -g, as .NET keeps frame pointers"},
      {"beam.smp", "run erl with +JPperf true", "run erl with +JPperf true, and record with -g"},
      {"wasmtime", "run wasmtime with --profile=perfmap", "record with -g, as wasmtime keeps frame pointers"},
  });
  std::string_view name = base_name(path);
  if (name.starts_with("lib")) name.remove_prefix(3);
  const auto* found =
      std::ranges::find_if(kRuntimes, [&](const Runtime& runtime) { return name.starts_with(runtime.file); });
  return found == kRuntimes.end() ? nullptr : found;
}

}  // namespace perfsym::core
