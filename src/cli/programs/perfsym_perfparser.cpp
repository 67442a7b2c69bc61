#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <filesystem>

#include "base/text.h"
#include "cli/analysis.h"
#include "cli/terminal.h"
#include "options/output_path.h"
#include "streams/hotspot.h"

namespace perfsym::core {
namespace {

/// Hotspot chooses its message by these.
enum ExitStatus : std::uint8_t { kCannotOpen = 2, kBadHeader = 4, kBadOption = 7 };

std::string version_of_parent() {
  const std::string parent = fmt::format("/proc/{}/exe", getppid());
  std::error_code ignored;
  if (std::filesystem::read_symlink(parent, ignored).filename() != "hotspot") return "";
  // NOLINTNEXTLINE(cert-env33-c): the command holds nothing but a pid
  FILE* answer = popen(
      fmt::format("QT_QPA_PLATFORM=offscreen timeout 5 {} --version 2>/dev/null </dev/null", parent).c_str(), "r");
  if (answer == nullptr) return "";
  std::array<char, 128> line{};
  const std::string text(line.data(), std::fread(line.data(), 1, line.size(), answer));
  pclose(answer);
  return text.starts_with("hotspot ") ? text.substr(text.find(' ') + 1) : "";
}

/// The layout of 1.3 suits every version, so it is the fallback.
unsigned hotspot_minor_version() {
  const std::string chosen = environment("PERFSYM_HOTSPOT_VERSION");
  const std::string version = chosen.empty() ? version_of_parent() : chosen;
  const std::vector<std::string_view> parts = split(trimmed(version), '.');
  const auto minor = parts.size() >= 2 && parts[0] == "1" ? parse_decimal(parts[1]) : std::nullopt;
  if (!minor && !chosen.empty()) throw UsageError("PERFSYM_HOTSPOT_VERSION is not a version such as 1.6");
  return static_cast<unsigned>(std::min<std::uint64_t>(minor.value_or(3), 6));
}

void declare_options(CommandLine& line, SessionOptions& options, std::string& output) {
  const auto adds_folders = [](std::vector<std::string>& folders) {
    return [&folders](const std::string& list) {
      for (const std::string_view folder : split(list, ':')) folders.emplace_back(folder);
      std::erase(folders, "");
    };
  };
  line.examples = {"HOTSPOT_PERFPARSER=perfsym-perfparser hotspot perf.data"};
  line.option("--input", "FILE", "The recording (default: standard input)", options.input);
  line.option("--output", "FILE", "Where the stream goes (default: standard output)", output);
  line.option("--max-frames", "N", "Stop each stack after N frames; -1 for no limit", [&](const std::string& text) {
    options.stacks.max_frames =
        text == "-1" ? limits::kStackDepth : std::min<std::size_t>(number_in(text, 1, INT32_MAX), limits::kStackDepth);
  });
  line.option("--sysroot", "DIR", "Look for the recorded files under this folder",
              [&](const std::string& path) { options.search.symfs = path == "/" ? "" : path; });
  line.option("--kallsyms", "FILE", "A copy of /proc/kallsyms", options.search.host.kallsyms);
  line.option("--debug", "A:B", "Folders of debug files", adds_folders(options.search.debug_folders));
  line.option("--extra,--app", "A:B", "Folders of binaries", adds_folders(options.search.binary_folders));
  line.option("--arch", "NAME", "For a recording that names no architecture", options.stacks.architecture);
  line.option("--perf-map-path", "DIR", "Where perf-PID.map files are", options.search.perf_map_folder);
}

int run_perfparser(const std::vector<std::string>& arguments) {
  Request input;
  input.session.input = "-";
  std::string output_path = "-";
  std::optional<HotspotSink> sink;
  input.session.on_progress = [&sink](double share) {
    if (sink) sink->note_progress(share);
  };
  CommandLine line("perfsym-perfparser", "Read a recording for Hotspot, in place of its own parser");
  declare_options(line, input.session, output_path);
  std::optional<Analysis> analysis;
  unsigned version = 0;
  try {
    if (const std::string help = line.parse(arguments); !help.empty()) {
      OutputFile("-").write(help);
      return 0;
    }
    version = hotspot_minor_version();
    analysis.emplace(input);
  } catch (const Error& error) {
    tell(error.what());
    if (dynamic_cast<const UsageError*>(&error) != nullptr) return kBadOption;
    return dynamic_cast<const FileError*>(&error) != nullptr ? kCannotOpen : kBadHeader;
  }
  const std::unique_ptr<OutputFile> file = OutputPath{output_path, true}.open(kPrivateText, input.recordings());
  OutputFile& output = *file;
  analysis->run(sink.emplace(analysis->session().metadata(), analysis->session().symbolizer(), version, output));
  analysis->session().code().finder.check_unchanged();
  // Hotspot shows nothing after a failure, so damage goes into its summary instead.
  std::vector<std::string> warnings = analysis->warnings();
  if (const std::string& corruption = analysis->session().recording().damage().corruption; !corruption.empty())
    warnings.push_back(input.session.input + ": " + corruption);
  sink->finish(warnings);
  output.commit();
  exit_quickly(0);
}

}  // namespace
}  // namespace perfsym::core

int main(int count, char** words) {
  perfsym::core::run_and_exit(
      [&] { return count < 1 ? 2 : perfsym::core::run_perfparser({words + 1, words + count}); });
}
