#include <fmt/format.h>
#include <unistd.h>

#include "archive/archive_writer.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/terminal.h"
#include "samples/tracepoints.h"
#include "store/aggregator.h"

namespace perfsym::core {
namespace {

/// Looks up every address that any output could, so that the finder has seen each file that is needed.
class FileCollector : public Aggregator {
 public:
  FileCollector(const Recording& recording, CodeKnowledge& code)
      : Aggregator(code, Detail::thread_names), code_(code), tracepoints_(recording, code) {}

  void add(Seat seat, const StackedSample& sample) override {
    Aggregator::add(seat, sample);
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

class ArchiveCommand : public Command {
 public:
  void declare(CommandLine& line) override {
    line.examples = {"perfsym archive -o run.tar.zst", "perfsym flamegraph -i run.tar.zst"};
    output_path_ = "perf.data.tar.zst";
    declare_output(line, "The archive: zstd, or gzip or xz by its ending (default: perf.data.tar.zst)");
    input_.declare_input(line);
    input_.declare_search(line);
  }

  int run(const std::vector<std::string>& /*arguments*/) override {
    if (output_path_ == "-" && isatty(STDOUT_FILENO) != 0) throw UsageError("an archive is binary; give -o FILE");
    input_.session.keeps_copy = true;
    input_.session.samples.trace = {.branches = true};
    OutputFile& output = open_output(input_.recordings());
    Compression compression = output_path_.ends_with("xz") ? Compression::xz : Compression::zstd;
    if (output_path_.ends_with("gz")) compression = Compression::gzip;
    const std::unique_ptr<TarWriter> writer = TarWriter::open(compression, output);
    Analysis& analysis = analysis_.emplace(input_);
    FileCollector collector(analysis.session().recording(), analysis.session().code());
    analysis.run(collector);
    collector.finish();
    const std::size_t files =
        write_archive(analysis.session().recording().files(), analysis.session().code().finder, *writer);
    analysis.finish(output);
    tell(fmt::format("wrote {} with the recording and {}", output_path_, counted(files, "other file")));
    return 0;
  }

 private:
  InputOptions input_;
};

}  // namespace

std::unique_ptr<Command> make_archive_command() { return std::make_unique<ArchiveCommand>(); }

}  // namespace perfsym::core
