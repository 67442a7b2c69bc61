#include "cli/archiving.h"

#include <fmt/format.h>

#include "archive/archive_writer.h"
#include "base/text.h"
#include "cli/terminal.h"
#include "ingest/aggregator.h"
#include "samples/tracepoints.h"

namespace perfsym::core {
namespace {

/// Looks up every address that any output could, so that the finder has seen each file that is needed.
class FileCollector : public Aggregator {
 public:
  explicit FileCollector(Session& session)
      : Aggregator(session.shared_code(), {}), code_(session.code()), tracepoints_(session.recording(), code_) {}

  void add(WorkerSlot worker_slot, const StackedSample& sample) override {
    Aggregator::add(worker_slot, sample);
    if (sample.event->is_tracepoint()) tracepoints_.text(sample, *sample.view);
    look_up(sample, sample.ip);
    if (sample.event->has(PERF_SAMPLE_ADDR)) look_up(sample, sample.address);
    for (std::size_t index = 0; index < sample.branches.size(); ++index) {
      look_up(sample, sample.branches[index].from);
      look_up(sample, sample.branches[index].to);
    }
  }

 private:
  void look_up(const StackedSample& sample, std::uint64_t address) {
    const Location& location = locate(sample, {address}, code_.locations);
    code_.symbolizer.resolve(location);
  }

  CodeKnowledge& code_;
  Tracepoints tracepoints_;
};

}  // namespace

void archive_recording(Request input, const std::string& path, OutputFile& output) {
  input.session.keeps_copy = true;
  input.session.samples.trace = {.branches = true};
  Compression compression = path.ends_with("xz") ? Compression::xz : Compression::zstd;
  if (path.ends_with("gz")) compression = Compression::gzip;
  const std::unique_ptr<TarWriter> writer = TarWriter::open(compression, output);
  Analysis analysis(input);
  FileCollector collector(analysis.session());
  analysis.run(collector);
  collector.end_pass();
  const std::size_t files = write_archive(analysis.session().recording().files(), analysis.code().finder,
                                          analysis.code().catalog.rewritten_files(), *writer);
  analysis.finish(output);
  tell(fmt::format("wrote {} with the recording and {}", path, counted(files, "other file")));
}

}  // namespace perfsym::core
