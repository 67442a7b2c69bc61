#include <fmt/format.h>

#include "base/text.h"
#include "cli/command.h"
#include "recording/side_records.h"

namespace perfsym::core {
namespace {

class BuildIdListCommand : public Command {
 public:
  void declare(CommandLine& line) override {
    line.examples = {"perfsym buildid-list -i perf.data"};
    declare_output(line);
    input_.declare_input(line);
  }

  int run(const std::vector<std::string>& /*arguments*/) override {
    OutputFile& output = open_output(input_.recordings());
    Analysis& analysis = analysis_.emplace(input_);
    Recording& recording = analysis.session().recording();
    add_header_entries(recording.metadata());
    // A pipe, and a recording made with --buildid-mmap, has them among its records.
    if (seen_.empty() || recording.metadata().is_pipe) {
      for (Record record; recording.next(record);) add_record(recording, record);
      add_header_entries(recording.metadata());
    }
    if (seen_.empty()) analysis.code().diagnostics.warn(recording.name() + ": it has no build ids");
    output.write(text_);
    analysis.finish(output);
    return 0;
  }

 private:
  void add(const BuildId& id, std::string_view path) {
    const std::string line = fmt::format("{:40} {}\n", id.hex(), printable(path));
    if (!id.empty() && seen_.insert(line).second) text_ += line;
  }

  void add_header_entries(const Metadata& metadata) {
    for (const RecordedBuildId& entry : metadata.build_ids) add(entry.id, entry.path);
  }

  void add_record(Recording& recording, const Record& record) try {
    if (record.type != PERF_RECORD_MMAP2) return;
    const MmapRecord mmap = MmapRecord::read(record);
    add(mmap.build_id, mmap.path.starts_with("[kernel.kallsyms]") ? "[kernel.kallsyms]" : mmap.path);
  } catch (const CorruptInput& error) {
    recording.note_corruption(record, error);
  }

  std::set<std::string> seen_;
  std::string text_;
};

}  // namespace

std::unique_ptr<Command> make_buildid_list_command() { return std::make_unique<BuildIdListCommand>(); }

}  // namespace perfsym::core
