#include "base/text.h"
#include "cli/command.h"
#include "diagnosis/thread_stacks.h"
#include "streams/jsonl.h"

namespace perfsym::core {
namespace {

class StacksCommand : public Command {
 public:
  void declare(CommandLine& line) override {
    line.examples = {"perfsym stacks 1234", "perfsym stacks core.1234.zst --symfs /mnt/server"};
    line.option("target", "PID|CORE", "A running process, or a core; write ./1234 for a core with such a name",
                input_.session.input)
        .is_required = true;
    declare_output(line);
    declare_format(line, is_json_);
    input_.declare_input(line, Request::Inputs::none);
    input_.declare_search(line);
    input_.declare_stacks(line);
    input_.session.stacks.max_frames = limits::kWholeStackDepth;
  }

  int run(const std::vector<std::string>& /*arguments*/) override {
    OutputFile& output = open_output(input_.recordings());
    Snapshot snapshot = take_snapshot(input_.session.input);
    input_.session.source = snapshot.take_source();
    Analysis& analysis = analysis_.emplace(input_);
    analysis.code().diagnostics.warn_all(snapshot.warnings);
    ThreadStacks stacks(snapshot, analysis.code().symbolizer);
    if (is_json_) {
      FrameMatcher matcher(analysis.edits());
      JsonlSink sink(analysis.session().recording(), analysis.code(), analysis.edits(), matcher, output);
      sink.more_keys = [&](const StackedSample& sample) { return stacks.keys_of(sample); };
      analysis.run(sink);
    } else {
      analysis.run(stacks);
      write_for_people(stacks.text());
    }
    analysis.finish(output, false);
    return 0;
  }

 private:
  [[nodiscard]] Snapshot take_snapshot(const std::string& target) const {
    if (parse_decimal(target)) return Snapshot::of_process(static_cast<std::int32_t>(number_in(target, 1, INT32_MAX)));
    RecordingFiles files = RecordingFiles::open(target);
    std::optional<Snapshot> core = Snapshot::of_core(files, target, input_.session.search);
    return core ? std::move(*core) : throw Error(files.name + ": it is not a core");
  }

  bool is_json_ = false;
};

}  // namespace

std::unique_ptr<Command> make_stacks_command() { return std::make_unique<StacksCommand>(); }

}  // namespace perfsym::core
