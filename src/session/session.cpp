#include "session/session.h"

#include <fmt/format.h>

#include "archive/archive_reader.h"
#include "base/error.h"
#include "base/parallel.h"
#include "base/text.h"
#include "snapshot/snapshot.h"

namespace perfsym::core {

namespace {

/// So many are of use even on few CPUs or with few samples, as they wait for files.
constexpr unsigned kJobsForFiles = 4;

/// Each job has caches and trees of its own to fill and to merge, and with many the replay is what all wait for.
unsigned jobs_for(std::uint64_t bytes) {
  constexpr std::uint64_t kBytesForEach = 16 * limits::kMebibyte;
  constexpr unsigned kMost = 16;
  return static_cast<unsigned>(std::clamp<std::uint64_t>(bytes / kBytesForEach, kJobsForFiles, kMost));
}

}  // namespace

Session::Session(SessionOptions options, std::shared_ptr<CodeKnowledge> code)
    : options_(std::move(options)), code_(std::move(code)) {
  const bool chooses_jobs = options_.jobs == 0;
  options_.jobs = affordable_jobs(chooses_jobs ? available_cpus()
                                               : std::min(options_.jobs, std::max(available_cpus(), kJobsForFiles)));
  options_.symbols.jobs = options_.uses_threads ? options_.jobs : 1;
  // Where samples pass as they come, the first one tells the start in time.
  const SampleFilter& filter = options_.samples.filter;
  const bool needs_times =
      !filter.time_shares.empty() || (filter.has_relative_times() && options_.samples.timing != Timing::none);
  RecordingFiles files =
      options_.source ? RecordingFiles::of(options_.source, options_.input) : RecordingFiles::open(options_.input);
  std::optional<Snapshot> core =
      options_.source ? std::nullopt : Snapshot::of_core(files, options_.input, options_.search);
  if (core) files = RecordingFiles::of(core->take_source(), files.name);
  std::optional<ArchiveContent> archive;
  std::string failure;
  if (files.stream && is_archive(*files.stream)) {
    archive = read_archive(*files.stream);
    files = std::move(archive->recording);
  } else if (files.stream && (options_.keeps_copy || needs_times)) {
    files.file = spool(*std::exchange(files.stream, nullptr), failure);
  }
  recording_ =
      std::make_unique<Recording>(std::move(files), options_.search.access, options_.uses_threads && options_.jobs > 1);
  if (chooses_jobs) options_.jobs = std::min(options_.jobs, jobs_for(recording_->size()));
  if (!failure.empty()) recording_->damage().corruption = failure;
  if (needs_times) recording_->find_sample_times(options_.search.access);
  if (!code_) code_ = std::make_shared<CodeKnowledge>(options_.search, options_.symbols);
  code_->finder.start_over();
  if (core) code_->diagnostics.warn_all(core->warnings);
  if (archive) code_->finder.confine_to(std::move(archive->files), archive->guest_mount);
  RecordedSystem system = recorded_system(metadata());
  if (archive) system.rewritten_files.merge(archive->rewritten_files);
  if (is_directory(jit_folder_of(options_.input))) system.jit_folder = jit_folder_of(options_.input);
  code_->catalog.begin_recording(std::move(system));
  code_->catalog.hold(recording_->shared_metadata());
  code_->rules.set_kernel(architecture_named(metadata().architecture, false));
  machines_ = std::make_unique<Machines>(metadata(), code_->catalog, recording_.get());
}

SampleSource& Session::samples(const SampleOptions* options) {
  if (!samples_) {
    samples_ = std::make_unique<SampleSource>(*recording_, *machines_, code_->diagnostics,
                                              options == nullptr ? options_.samples : *options);
  }
  return *samples_;
}

std::vector<std::string> Session::damage() const {
  std::vector<std::string> lines = recording_->damage().warnings();
  if (const std::string& corruption = recording_->damage().corruption; !corruption.empty()) lines.push_back(corruption);
  for (std::string& line : lines) line.insert(0, recording_->name() + ": ");
  return lines;
}

std::vector<std::string> Session::warnings() const {
  std::vector<std::string> lines;
  for (const std::string& line : recording_->damage().warnings()) lines.push_back(recording_->name() + ": " + line);
  for (std::string& line : code_->diagnostics.warnings()) lines.push_back(std::move(line));
  std::ranges::copy(code_->catalog.doubts(), std::back_inserter(lines));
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
