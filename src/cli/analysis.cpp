#include "cli/analysis.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <filesystem>

#include "base/text.h"
#include "cli/terminal.h"

namespace perfsym::core {
namespace {

SessionOptions for_a_command(const Request& input, bool prints_as_it_goes) {
  SessionOptions options = input.session;
  const std::size_t count = input.recordings().size();
  if (!options.on_progress && (!prints_as_it_goes || isatty(STDOUT_FILENO) == 0)) {
    options.on_progress = [activity = "Reading " + (count == 1 ? options.input : counted(count, "recording"))](
                              double share) { show_progress(activity, share); };
  }
  options.uses_threads = true;
  options.search.on_download = [](const std::string& name, std::uint64_t done, std::uint64_t total) {
    show_progress(fmt::format("Downloading for {}", base_name(name)),
                  total == 0 ? 0 : static_cast<double>(done) / static_cast<double>(total));
  };
  return options;
}

bool is_pipe(const std::string& input) {
  std::error_code ignored;
  return std::filesystem::is_fifo(input == "-" ? "/dev/stdin" : input, ignored);
}

}  // namespace

Analysis::Analysis(const Request& request, bool prints_as_it_goes)
    : Collection(for_a_command(request, prints_as_it_goes), request.recordings(), request.question.edits),
      is_strict_(request.is_strict) {
  if (is_pipe(request.session.input) && session().recording().files().stream && session().metadata().is_pipe)
    outlast_first_interruption();
}

void Analysis::note_damage(OutputFile& output) const {
  if (isatty(output.file().descriptor()) != 0) return;
  std::string_view gap = "\n";
  for (const std::string& line : damage())
    output.write(fmt::format("{}Warning: {}\n", std::exchange(gap, ""), printable(line)));
}

void Analysis::finish(OutputFile& output, bool points_to_doctor) {
  code().finder.check_unchanged();
  output.commit();
  const std::string hint = points_to_doctor ? troubles() : "";
  if (!other_events().empty()) tell(other_events());
  print_warnings(warnings());
  if (!hint.empty()) tell(hint + "; `perfsym doctor` says why");
  check_corruption(is_strict_);
}

void print_warnings(const std::vector<std::string>& warnings) {
  const std::size_t shown =
      std::min<std::size_t>(warnings.size(), environment("PERFSYM_ALL_WARNINGS").empty() ? 20 : SIZE_MAX);
  for (const std::string& warning : std::span(warnings).first(shown)) tell("warning: " + warning);
  if (shown < warnings.size())
    tell(fmt::format("and {}; PERFSYM_ALL_WARNINGS=1 shows them", counted(warnings.size() - shown, "more warning")));
}

}  // namespace perfsym::core
