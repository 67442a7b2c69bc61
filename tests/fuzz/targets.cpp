// One libFuzzer target for each parser. PERFSYM_FUZZ chooses it.

#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <map>

#include "api/c/calls.h"
#include "archive/archive_reader.h"
#include "archive/manifest.h"
#include "base/error.h"
#include "base/text.h"
#include "diagnosis/pasted_text.h"
#include "files/zip.h"
#include "image/jit/perf_map.h"
#include "image/kernel/kallsyms.h"
#include "pipeline/sample_reader.h"
#include "recording/tracing_data.h"
#include "runtimes/python/cpython.h"
#include "session/session.h"
#include "symbols/names/demangle.h"
#include "unwind/expression.h"
#include "unwind/hotspot_frames.h"
#include "unwind/pe_tables.h"

namespace perfsym::core {
namespace {

std::string path_holding(Bytes bytes) {
  static const File file(memfd_create("input", 0), "input");
  if (ftruncate(file.descriptor(), 0) != 0) std::abort();
  file.seek(0);
  file.write(bytes);
  return fmt::format("/proc/self/fd/{}", file.descriptor());
}

/// Only the project's own binaries can be found, so that a path in an input reaches no other file.
SearchOptions confined_search() {
  return {.symfs = "tests/data/root", .build_id_folder = "/nonexistent", .use_debuginfod = false};
}

template <Timing Kind = Timing::none>
void fuzz_recording(Bytes bytes) {
  Session session(
      {.input = path_holding(bytes), .search = confined_search(), .samples{.trace = {true, 50, true}, .timing = Kind}});
  SampleReader reader(session.workload());
  for (int count = 0; count < 250; ++count) {
    const StackedSample* sample = reader.next();
    if (sample == nullptr) break;
    for (const StackFrame& frame : sample->stack->frames) session.symbolizer().resolve(*frame.location);
  }
}

void fuzz_binary(Bytes bytes) {
  CodeKnowledge code({.build_id_folder = "/nonexistent", .use_debuginfod = false});
  const std::string path = path_holding(bytes);
  code.finder.confine_to(
      {{{FileRole::binary, "input", "inode-0-0"}, {path, std::make_shared<const Blob>(Blob::copy_of(bytes))}}}, "");
  const Image& image = code.catalog.file({.path = "input"});
  for (std::uint64_t offset = 0; offset < bytes.size(); offset += 29) {
    const Location& location = code.locations.at(&image, {offset});
    code.symbolizer.resolve(location);
    code.rules.explain(location);
  }
}

void fuzz_jitdump(Bytes bytes) {
  const Jitdump dump = Jitdump::parse(bytes);

  for (const JitCode& code : dump.code) {
    const JitImage image("jit", dump, code);
    static_cast<void>(image.position_at({1}));
    static_cast<void>(image.listed_frames_at({1}));
    RuleBook().explain({&image, {1}});
    static_cast<void>(find_hotspot_row(code.instructions, code.symbol.size / 2));
  }
}

/// The first byte chooses the version, and all of them are the process's memory.
void fuzz_python(Bytes bytes) {
  const auto layout = PythonLayout::of_version(bytes.empty() ? 0 : static_cast<unsigned>(bytes[0]));
  if (!layout) return;
  CopiedMemory memory;
  memory.parts[0x1000] = std::string(as_text(bytes)).append(4096, '\0');
  std::vector<Interpreter::Frame> frames;
  make_cpython(*layout, 0x1008)->read_frames(memory, 1, frames);
}

void fuzz_pe_tables(Bytes bytes) {
  for (std::uint64_t offset = 0; offset < bytes.size(); offset += 7) find_pe_row(bytes, offset);
}

void fuzz_expression(Bytes bytes) {
  Registers registers;
  registers.set(7, 0x1000);
  evaluate(bytes, 0x1010, registers, {0x1000, bytes}, 8);
}

void fuzz_archive(Bytes bytes) {
  InputStream stream(bytes, "input");
  if (is_archive(stream)) read_archive(stream);
}

/// The input is a name, a space and a value.
void fuzz_option(Bytes bytes) try {
  std::string_view text = as_text(bytes);
  const std::string_view name = take_word(text);
  perfsym_options().set(name, std::string(text));
} catch (const UsageError&) {
  return;
}

const std::map<std::string, void (*)(Bytes)> kTargets{
    {"recording", fuzz_recording<>},
    {"trace", fuzz_recording<>},
    {"compact", fuzz_recording<>},
    {"simpleperf", fuzz_recording<>},
    {"core", fuzz_recording<>},
    {"python", fuzz_python},
    {"pe-tables", fuzz_pe_tables},
    {"waits", fuzz_recording<Timing::waits>},
    {"wall", fuzz_recording<Timing::wall>},
    {"calls", fuzz_recording<Timing::calls>},
    {"binary", fuzz_binary},
    {"unwind-tables", fuzz_binary},
    {"go-table", fuzz_binary},
    {"archive", fuzz_archive},
    {"zip", [](Bytes bytes) { find_zip_member(bytes, [](std::string_view name, Bytes) { return name == "b.so"; }); }},
    {"option", fuzz_option},
    {"jitdump", fuzz_jitdump},
    {"expression", fuzz_expression},
    {"kallsyms", [](Bytes bytes) { static_cast<void>(Kallsyms(as_text(bytes)).kernel().find({0xffffffff81000100})); }},
    {"perf-map", [](Bytes bytes) { PerfMap::parse(as_text(bytes)); }},
    {"pasted-text", [](Bytes bytes) { PastedEvents::parse(as_text(bytes), 1); }},
    {"tracing-data", [](Bytes bytes) { TracingData::read(as_text(bytes)); }},
    {"manifest", [](Bytes bytes) { Manifest::parse(as_text(bytes)); }},
    {"name", [](Bytes bytes) { readable_name(as_text(bytes), NameStyle::short_form); }},
};

}  // namespace
}  // namespace perfsym::core

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) try {
  static const auto target = perfsym::core::kTargets.at(perfsym::core::environment("PERFSYM_FUZZ"));
  target(std::as_bytes(std::span(data, size)));
  return 0;
} catch (const perfsym::core::Error&) {
  return 0;
}
