#include "diagnosis/advice.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <bit>

#include "output/json_object.h"
#include "output/wording.h"

namespace perfsym::core {
namespace {

struct Advice {
  std::string problem;
  std::string cure;
};

struct Remedy {
  std::string_view cause;
  std::string_view problem;
  std::string_view cure;
};

constexpr std::string_view kFindBuild =
    "put the recorded build under --symfs DIR, add it with `perf buildid-cache -a FILE`, or set DEBUGINFOD_URLS";
constexpr std::string_view kFindDebugFile =
    "build with -g, install its debug package, give --debug-dir DIR, or set DEBUGINFOD_URLS";

constexpr auto kRemedies = std::to_array<Remedy>({
    {"file-missing", "the file was not found", kFindBuild},
    {"file-unreadable", "the file cannot be read", kFindBuild},
    {"build-id-mismatch", "the file is another build", kFindBuild},
    {"file-mismatch", "the file is not the one that was mapped",
     "give --symfs the folder that was its root, or one with a true copy; record with --buildid-mmap"},
    {Finding::kUnprovenFile,
     "the file has the recorded build id, but that may have been taken from another at its path",
     "record with --buildid-mmap"},
    {"copied-text", "anonymous memory took the place of its text, and is taken for a copy, as is made for huge pages",
     "none is needed if it is one; to be certain, record with that copying switched off"},
    {"outside-segments", "the addresses lie outside the file's segments, so it is probably another build", kFindBuild},
    {"no-symbol", "no symbol covers the addresses, as in a stripped file", kFindDebugFile},
    {Finding::kNoDebugInfo, "there is no debug information, so lines and inlined functions are missing",
     kFindDebugFile},
    {Finding::kNoFramePointers, "its code keeps no frame pointers, so the kernel lost the chain there",
     "build it with -fno-omit-frame-pointer, or record with --call-graph dwarf"},
    {Finding::kChainLimit, "the kernel stops a chain at 127 frames",
     "raise the sysctl kernel.perf_event_max_stack, or record with --call-graph dwarf"},
    {"no-jit-symbols", "no perf map or jitdump names this generated code",
     "make the runtime write one (node --perf-prof, java -XX:+DumpPerfMapAtExit, python -X perf); if it has moved, "
     "give --perf-map-dir DIR"},
    {"kallsyms-restricted", "kptr_restrict hides the addresses in kallsyms",
     "run as root, set the sysctl kernel.kptr_restrict=0, or give --kallsyms a copy that root has made"},
    {"no-kernel-symbols", "no symbols of the recorded kernel were found",
     "give --kallsyms a copy of /proc/kallsyms from the recorded machine, or give --vmlinux"},
    {"no-module-symbols", "neither kallsyms nor a .ko file has this module",
     "give --kallsyms a copy made while it was loaded, or put its .ko file under --symfs DIR"},
    {"kernel-not-mapped", "the recording does not say what kernel code lay at some addresses",
     "record as root or with kernel.kptr_restrict=0, after the modules are loaded"},
    {"no-mapping", "no recorded mapping covers some addresses",
     "if records were lost, record with a larger buffer (-m); in chains, code without frame pointers leaves such "
     "words"},
    {"not-code", "some addresses lie in data",
     "in chains, code without frame pointers leaves such words: record with --call-graph dwarf"},
    {"outside-dump", "the stack goes on in memory that was not dumped, as with signal stacks and coroutines",
     "build with -fno-omit-frame-pointer and record with --call-graph fp"},
    {"no-user-registers", "some samples lack the user registers",
     "record with --call-graph dwarf and without a narrower --user-regs"},
    {"no-user-chain", "the deferred user part of some chains never came",
     "record with a larger buffer (-m), or without deferred chains"},
    {"no-unwind-rule", "the code has no unwind rules and no frame pointer",
     "build it with -fasynchronous-unwind-tables, or add .cfi directives to its assembly"},
    {"bad-unwind-rule", "its unwind rules are damaged or lead nowhere",
     "`perfsym explain --sample N` shows the rule; correct the .cfi directives there"},
    {"unsupported-architecture", "stack dumps of this architecture cannot be unwound", "record with --call-graph fp"},
    {"depth-limit", "some stacks are deeper than the limit", "raise --max-stack"},
    {Finding::kLostSamples, "the recorder could not keep up",
     "record with a larger buffer (-m), a lower frequency (-F) or smaller stack dumps"},
});

Advice dump_advice(const Checkup& checkup) {
  constexpr std::uint64_t kLargestDump = 65528;
  const std::string problem = fmt::format("the stack dump of {} bytes is too small{}", checkup.dump_size,
                                          checkup.needed_dump_size > checkup.dump_size
                                              ? fmt::format(": stacks hold up to {}", checkup.needed_dump_size)
                                              : "");
  const std::string otherwise = "build with -fno-omit-frame-pointer and record with --call-graph fp";
  // The kernel takes a sample's other fields out of the largest size.
  if (checkup.dump_size >= kLargestDump - 1024) return {problem, "no larger dump is possible: " + otherwise};
  const std::uint64_t size =
      std::min(kLargestDump,
               std::bit_ceil(std::min(kLargestDump, std::max(checkup.needed_dump_size, checkup.needed_dump_size == 0
                                                                                           ? 4 * checkup.dump_size
                                                                                           : checkup.dump_size + 1))));
  return {problem,
          fmt::format("record with --call-graph dwarf,{}{}", size,
                      checkup.needed_dump_size > kLargestDump ? "; for the deepest stacks, " + otherwise : "")};
}

Advice advice_for(const Finding& finding, const Checkup& checkup, const FileFinder& finder) {
  if (finding.cause == name_of(StackEnd::dump_too_small)) return dump_advice(checkup);
  const auto* remedy = std::ranges::find(kRemedies, finding.cause, &Remedy::cause);
  if (remedy == kRemedies.end()) return {std::string(finding.cause), "`perfsym explain --sample N` shows the steps"};
  Advice advice{std::string(remedy->problem), std::string(remedy->cure)};
  for (const Search* search : finder.searches()) {
    const Attempt* refusal = search->found.content ? nullptr : search->main_refusal();
    if (refusal == nullptr || search->wanted_for != finding.binary || name_of(refusal->refusal) != finding.cause)
      continue;
    if (refusal->refusal != Reason::file_missing)
      return {fmt::format("{} ({}: {})", advice.problem, refusal->path, refusal->detail), advice.cure};
  }
  if (finding.cause == name_of(Reason::file_missing) && !finding.build_id.empty())
    advice.problem += fmt::format(" (build id {})", finding.build_id.hex());
  return advice;
}

std::string cost_text(const Finding& finding, std::uint64_t samples) {
  if (finding.cause == Finding::kLostSamples)
    return fmt::format("{} lost beside the {} that were kept", counted(finding.harmed, "record"), samples);
  std::vector<std::string> parts;
  const auto add = [&](std::uint64_t count, std::string_view what) {
    if (count > 0) parts.push_back(fmt::format("{} of samples {}", percentage(count, samples), what));
  };
  add(finding.unnamed_innermost, "have no name for their innermost frame");
  add(finding.cut_stacks, "have a cut stack");
  add(finding.uncertain, "have a name that is not certain");
  add(finding.unnamed_callers, "have an unnamed caller");
  add(finding.without_lines, "have a frame without a line");
  return fmt::format("{}", fmt::join(parts, "; "));
}

}  // namespace

std::string advice_text(const Checkup& checkup, const FileFinder& finder, bool is_json) {
  constexpr std::size_t kMostShown = 20;
  std::string text = fmt::format(
      "Samples:         {}\nFrames named:    {} ({} of {})\nStacks complete: {}\n", checkup.samples,
      percentage(checkup.named_frames, checkup.frames), checkup.named_frames, checkup.frames,
      checkup.stacks == 0 ? "none were recorded; use perf record -g or --call-graph dwarf"
                          : fmt::format("{} ({} of {})", percentage(checkup.complete_stacks, checkup.stacks),
                                        checkup.complete_stacks, checkup.stacks));
  JsonObject summary;
  summary.text("type", "summary")
      .number("samples", checkup.samples)
      .number("frames", checkup.frames)
      .number("named_frames", checkup.named_frames);
  std::string json = summary.number("stacks", checkup.stacks).number("complete_stacks", checkup.complete_stacks).line();
  std::size_t rank = 0;
  for (const Finding& finding : checkup.findings) {
    const Advice advice = advice_for(finding, checkup, finder);
    JsonObject object;
    object.text("type", "cause")
        .number("rank", ++rank)
        .text("cause", finding.cause)
        .text_or_null("dso", finding.binary)
        .number("harmed_samples", finding.harmed);
    object.number("unnamed_innermost", finding.unnamed_innermost)
        .number("cut_stacks", finding.cut_stacks)
        .number("unnamed_callers", finding.unnamed_callers)
        .number("without_lines", finding.without_lines)
        .number("uncertain", finding.uncertain);
    json += object.text("problem", advice.problem).text("cure", advice.cure).line();
    if (rank > kMostShown) continue;
    text += fmt::format("\n{}. {}{}{} [{}]\n   Cost: {}\n   Cure: {}\n", rank, printable(finding.binary),
                        finding.binary.empty() ? "" : ": ", printable(advice.problem), finding.cause,
                        cost_text(finding, checkup.samples), advice.cure);
  }
  if (rank > kMostShown)
    text += fmt::format("\n--format jsonl also lists {}.\n", counted(rank - kMostShown, "smaller cause"));
  if (rank == 0 && checkup.samples > 0) text += "\nNothing is wrong.\n";
  return is_json ? json : text;
}

}  // namespace perfsym::core
