#include "diagnosis/cures.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <bit>

#include "base/text.h"

namespace perfsym::core {
namespace {

struct Remedy {
  std::string_view cause;
  std::string_view problem;
  std::string_view cures;  ///< Each will do, and '|' lies between them.
};

/// How to get names and stacks from a runtime that generates code.
struct Runtime {
  std::string_view file;  ///< How the name of its library or program starts, without "lib".
  std::string_view for_names;
  std::string_view for_stacks;
};

constexpr auto kRuntimes = std::to_array<Runtime>({
    {"jvm.so", "run java with -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit",
     "run java with -XX:+PreserveFramePointer, and record with -g"},
    {"node", "run node with --perf-prof, and record with -k mono", "record with -g, as V8 keeps frame pointers"},
    {"python", "run Python 3.12 or later with -X perf",
     "run Python 3.13 or later with -X perf_jit, and record with -k mono --call-graph dwarf,32768"},
    {"coreclr.so", "set DOTNET_PerfMapEnabled=1", "record with -g, as .NET keeps frame pointers"},
    {"beam.smp", "run erl with +JPperf true", "run erl with +JPperf true, and record with -g"},
    {"wasmtime", "run wasmtime with --profile=perfmap", "record with -g, as wasmtime keeps frame pointers"},
});

constexpr std::string_view kFindBuild =
    "put the recorded build under the --symfs folder|add it with `perf buildid-cache -a FILE`|set DEBUGINFOD_URLS";
constexpr std::string_view kFindDebugFile =
    "build with debug information|install its debug package|put its debug file into a --debug-dir folder|set "
    "DEBUGINFOD_URLS";

constexpr auto kRemedies = std::to_array<Remedy>({
    {"file-missing", "the file was not found", kFindBuild},
    {"file-unreadable", "the file cannot be read", kFindBuild},
    {"build-id-mismatch", "the file is another build", kFindBuild},
    {"file-mismatch", "the file is not the one that was mapped",
     "give --symfs the folder that was its root, or one with a true copy|record with --buildid-mmap"},
    {Finding::kUnprovenFile,
     "the file has the recorded build id, but that may have been taken from another at its path",
     "record with --buildid-mmap"},
    {"copied-text", "anonymous memory took the place of its text, and is taken for a copy, as is made for huge pages",
     "none is needed if it is one; to be certain, record with that copying switched off"},
    {"late-module", "the recording has no mapping of this module, which is taken to have lain where kallsyms has it",
     "none is needed if it was loaded only once; to be certain, load it before recording"},
    {"safepoint-lines",
     "the JVM compiled code before the recording, so an innermost line or inlined method is that of the next call or "
     "loop",
     "let `perfsym run` start the program"},
    {"outside-segments", "the addresses lie outside the file's segments, so it is probably another build", kFindBuild},
    {"no-symbol", "no symbol covers the addresses, as in a stripped file", kFindDebugFile},
    {Finding::kNoDebugInfo, "there is no debug information, so lines and inlined functions are missing",
     kFindDebugFile},
    {Finding::kNoFramePointers, "its code keeps no frame pointers, so the kernel lost the chain there",
     "build it with -fno-omit-frame-pointer|record with --call-graph dwarf"},
    {Finding::kFramelessLeaf,
     "samples lie in leaf functions, or parts of functions, that have no frame, so the chain skips their callers",
     "record with --call-graph dwarf"},
    {Finding::kInterpreter, "the interpreter's own functions stand in for those of the program",
     "record with `perfsym run`|record without --no-jit|run a Python from 3.12 that keeps frame pointers with -X perf "
     "and record with -g|run Python 3.13 or later with "
     "-X perf_jit, and record with -k mono --call-graph dwarf,32768"},
    {Finding::kChainLimit, "the kernel stops a chain at 127 frames",
     "raise the sysctl kernel.perf_event_max_stack|record with --call-graph dwarf"},
    {"no-jit-symbols", "no perf map or jitdump names this generated code", ""},
    {"kallsyms-restricted", "kptr_restrict hides the addresses in kallsyms",
     "run as root|set the sysctl kernel.kptr_restrict=0|give --kallsyms a copy that root has made"},
    {"no-kernel-symbols", "no symbols of the recorded kernel were found",
     "give --kallsyms a copy of /proc/kallsyms from the recorded machine|give --vmlinux the recorded kernel"},
    {"no-module-symbols", "neither kallsyms nor a .ko file has this module",
     "give --kallsyms a copy made while it was loaded|put its .ko file under the --symfs folder"},
    {"module-replaced", "modules were loaded during the recording, and this one is no longer where it was at the start",
     "load and unload modules before or after recording"},
    {"reused-address", "the runtime has used these addresses for several functions, and a perf map has no times",
     "use a jitdump, such as that of node --perf-prof, with perf record -k mono"},
    {"kernel-not-mapped", "the recording does not say what kernel code lay at some addresses",
     "record as root or with kernel.kptr_restrict=0, after the modules are loaded"},
    {"no-mapping", "no recorded mapping covers some addresses",
     "use a larger buffer (perf record -m) if records were lost|record with --call-graph dwarf"},
    {"not-code", "some addresses lie in data, as code without frame pointers leaves them in chains",
     "record with --call-graph dwarf"},
    {"outside-dump", "the stack goes on in memory that was not dumped, as with signal stacks and coroutines",
     "build with -fno-omit-frame-pointer and record with --call-graph fp"},
    {"no-user-registers", "some samples lack the user registers",
     "leave out --user-regs|record with --call-graph dwarf"},
    {"no-user-chain", "the deferred user part of some chains never came",
     "record with a larger buffer (-m)|record without deferred chains"},
    {"no-unwind-rule", "the code has no unwind rules and no frame pointer",
     "build it with -fasynchronous-unwind-tables|add .cfi directives to its assembly"},
    {"bad-unwind-rule", "its unwind rules are damaged or lead nowhere",
     "`perfsym explain --sample N` shows the rule; correct the .cfi directives there"},
    {"unsupported-architecture", "stack dumps of this architecture cannot be unwound", "record with --call-graph fp"},
    {"unreadable-frames", "the interpreter was in the midst of changing its frames, or its memory is damaged",
     "none is needed if they are few"},
    {"depth-limit", "some stacks are deeper than the limit", "raise --max-stack"},
    {Finding::kLostSamples, "the recorder could not keep up",
     "record with a larger buffer (-m)|use a lower frequency (-F)|use smaller stack dumps"},
    {Finding::kLostTrace, "some of the trace overflowed its buffer or is damaged",
     "record with a larger trace buffer (-m ,SIZE)|trace less code (--filter)"},
});

}  // namespace

Cures::Cures(const Checkup& checkup, const Metadata& metadata, const FileFinder& finder)
    : checkup_(checkup), is_of_run_(metadata.is_own()) {
  const auto any_event = [&](auto test) { return std::ranges::any_of(metadata.events.all(), test); };
  const auto was_given = [&](std::string_view option) {
    return std::ranges::any_of(metadata.command_line,
                               [&](const std::string& word) { return word.starts_with(option); });
  };
  const auto is_python_option = [](const std::string& word, const std::string& next) {
    return word == "-X" && next == "perf";
  };
  const bool has_python_option =
      std::ranges::adjacent_find(metadata.command_line, is_python_option) != metadata.command_line.end();
  for (const auto& [words, is_tried] : std::initializer_list<std::pair<std::string_view, bool>>{
           {"record with --call-graph dwarf", any_event(&Event::has_stack_dumps)},
           {"smaller stack dumps", !any_event(&Event::has_stack_dumps)},
           {"--buildid-mmap", any_event([](const Event& event) { return event.has(abi::AttrFlag::build_id); })},
           {"--user-regs", !was_given("--user-regs")},
           {"-XX:+DumpPerfMapAtExit", was_given("-XX:+DumpPerfMapAtExit")},
           {"-XX:+PreserveFramePointer", was_given("-XX:+PreserveFramePointer") && !any_event(&Event::has_stack_dumps)},
           {"--perf-prof", was_given("--perf-prof") || was_given("--perf-basic-prof")},
           {"-X perf and", was_given("-Xperf") || has_python_option},
           {"(-m)", is_of_run_},
           {"perf record", is_of_run_},
           {"--buildid-mmap", is_of_run_},
           {"stack dumps", is_of_run_},
           {"-X perf", is_of_run_},
           {"with `perfsym run`", is_of_run_},
           {"without --no-jit", !is_of_run_ || !was_given("--no-jit")},
           {"DEBUGINFOD_URLS", finder.asks_debuginfod()},
           {"--perf-map-dir", !finder.options().perf_map_folder.empty()}}) {
    if (is_tried) tried_.push_back(words);
  }
  for (const Search* search : finder.searches()) {
    const Attempt* refusal = search->found.content ? nullptr : search->main_refusal();
    if (refusal != nullptr && refusal->refusal != Reason::file_missing) refusals_.emplace(search->wanted_for, refusal);
  }
}

bool Cures::was_tried(std::string_view cure) const {
  return std::ranges::any_of(tried_,
                             [&](std::string_view words) { return cure.find(words) != std::string_view::npos; });
}

Advice Cures::dump_advice() const {
  constexpr std::uint64_t kLargestDump = 65528;
  const std::string problem = fmt::format("the stack dump of {} bytes is too small{}", checkup_.dump_size,
                                          checkup_.needed_dump_size > checkup_.dump_size
                                              ? fmt::format(": stacks hold up to {}", checkup_.needed_dump_size)
                                              : "");
  const std::string otherwise = "build with -fno-omit-frame-pointer and record with --call-graph fp";
  // The kernel takes a sample's other fields out of the largest size.
  if (checkup_.dump_size >= kLargestDump - 1024) return {problem, "no larger dump is possible: " + otherwise};
  if (is_of_run_)
    return {problem, "let the user lock more memory (ulimit -l), which gives room for larger dumps, or " + otherwise};
  const std::uint64_t size = std::min(
      kLargestDump,
      std::bit_ceil(std::min(
          kLargestDump, std::max(checkup_.needed_dump_size,
                                 checkup_.needed_dump_size == 0 ? 4 * checkup_.dump_size : checkup_.dump_size + 1))));
  return {problem,
          fmt::format("record with --call-graph dwarf,{}{}", size,
                      checkup_.needed_dump_size > kLargestDump ? "; for the deepest stacks, " + otherwise : "")};
}

std::string_view problem_of(std::string_view cause) {
  const auto* remedy = std::ranges::find(kRemedies, cause, &Remedy::cause);
  return remedy == kRemedies.end() ? cause : remedy->problem;
}

/// No compiler flag reaches generated code.
std::vector<std::string> Cures::runtime_cures(const Finding& finding) const {
  const bool lacks_names = finding.cause == name_of(Reason::no_jit_symbols);
  if (is_of_run_ && lacks_names)
    return {"record without --no-jit", "let `perfsym run` start the program, if it is Node, Java or .NET",
            "make the runtime write a perf map or a jitdump"};
  if (is_of_run_) return {"let `perfsym run` start the program, if it is Java", "make the runtime keep frame pointers"};
  std::vector<std::string> cures;
  for (const Runtime& runtime : kRuntimes) {
    const auto is_its = [&](std::string_view path) {
      return base_name(path).substr(base_name(path).starts_with("lib") ? 3 : 0).starts_with(runtime.file);
    };
    if (std::ranges::any_of(checkup_.binaries, is_its))
      cures.emplace_back(lacks_names ? runtime.for_names : runtime.for_stacks);
  }
  if (cures.empty())
    cures.emplace_back(lacks_names ? "make the runtime write a perf map or a jitdump"
                                   : "make the runtime keep frame pointers");
  if (lacks_names) cures.emplace_back("give --perf-map-dir DIR if its file has moved");
  return cures;
}

Advice Cures::advice_for(const Finding& finding) const {
  constexpr std::string_view kLastResort = "`perfsym explain --sample N` shows the steps";
  if (finding.cause == name_of(StackEnd::dump_too_small)) return dump_advice();
  const auto* remedy = std::ranges::find(kRemedies, finding.cause, &Remedy::cause);
  if (remedy == kRemedies.end()) return {std::string(finding.cause), std::string(kLastResort)};
  if (finding.cause == name_of(Reason::no_jit_symbols) && finding.has_names)
    return {"the runtime has named other code, but not this, which it may have freed before it wrote its file",
            "use a jitdump, which names code as it is made, if the runtime can write one"};

  const std::vector<std::string_view> usual = split(remedy->cures, '|');
  std::vector<std::string> cures = finding.is_generated && finding.cause != name_of(Reason::reused_address)
                                       ? runtime_cures(finding)
                                       : std::vector<std::string>(usual.begin(), usual.end());
  std::erase_if(cures, [&](const std::string& cure) { return was_tried(cure); });
  if (cures.size() > 1) cures.back().insert(0, "or ");
  Advice advice{std::string(remedy->problem),
                cures.empty() ? std::string(kLastResort) : fmt::format("{}", fmt::join(cures, ", "))};
  for (auto [entry, end] = refusals_.equal_range(finding.binary); entry != end; ++entry) {
    const Attempt& refusal = *entry->second;
    if (name_of(refusal.refusal) == finding.cause)
      return {fmt::format("{} ({}: {})", advice.problem, refusal.path, refusal.detail), advice.cure};
  }
  if (finding.cause == name_of(Reason::file_missing) && !finding.build_id.empty())
    advice.problem += fmt::format(" (build id {})", finding.build_id);
  return advice;
}

}  // namespace perfsym::core
