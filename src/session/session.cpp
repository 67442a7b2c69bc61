#include "session/session.h"

#include <fmt/format.h>

#include "archive/archive_reader.h"
#include "base/error.h"
#include "base/parallel.h"
#include "base/text.h"

namespace perfsym::core {

CodeKnowledge::CodeKnowledge(SearchOptions search, SymbolOptions symbols, const Metadata& metadata)
    : finder(std::move(search), diagnostics),
      catalog(finder, recorded_system(metadata)),
      rules(architecture_named(metadata.architecture, false)),
      symbolizer(finder, symbols) {}

Session::Session(SessionOptions options)
    : options_(std::move(options)), jobs_(options_.jobs == 0 ? available_cpus() : options_.jobs) {
  RecordingFiles files = RecordingFiles::open(options_.input);
  std::optional<ArchiveContent> archive;
  std::string failure;
  if (files.stream && is_archive(*files.stream)) {
    archive = read_archive(*files.stream);
    files = std::move(archive->recording);
    options_.search.guest_mount = archive->guest_mount;
  } else if (files.stream && options_.keeps_copy) {
    files.file = spool(*std::exchange(files.stream, nullptr), failure);
  }
  recording_ = std::make_unique<Recording>(std::move(files), options_.search.access);
  if (!failure.empty()) recording_->damage().corruption = failure;
  code_ = std::make_unique<CodeKnowledge>(options_.search, options_.symbols, metadata());
  if (archive) code_->finder.confine_to(std::move(archive->files));
  machines_ = std::make_unique<Machines>(metadata(), code_->catalog, options_.input);
}

std::vector<std::string> Session::warnings() const {
  std::vector<std::string> lines;
  for (const std::string& line : recording_->damage().warnings()) lines.push_back(recording_->name() + ": " + line);
  for (std::string& line : code_->diagnostics.warnings()) lines.push_back(std::move(line));
  return lines;
}

void Session::check_corruption(bool is_strict) const {
  const Damage& damage = recording_->damage();
  if (damage.corruption.empty() && is_strict && !damage.truncation.empty())
    throw Error(recording_->name() + ": it is incomplete, which --strict makes a failure");
  if (damage.corruption.empty()) return;
  const std::string others = damage.corrupt_records > 1
                                 ? fmt::format(" (and {})", counted(damage.corrupt_records - 1, "more damaged record"))
                                 : "";
  throw CorruptInput(fmt::format("{}: {}{}", recording_->name(), damage.corruption, others));
}

}  // namespace perfsym::core
