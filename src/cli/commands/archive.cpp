#include <unistd.h>

#include "cli/archiving.h"
#include "cli/command.h"

namespace perfsym::core {
namespace {

class ArchiveCommand : public Command {
 public:
  void declare(CommandLine& line) override {
    line.examples = {"perfsym archive -o run.tar.zst", "perfsym flamegraph -i run.tar.zst"};
    output_path_ = {"perf.data.tar.zst"};
    declare_output(line, "The archive: zstd, or gzip or xz by its ending (default: perf.data.tar.zst)");
    input_.declare_input(line);
    input_.declare_search(line);
  }

  int run(const std::vector<std::string>& /*arguments*/) override {
    if (output_path_.is_standard_output() && isatty(STDOUT_FILENO) != 0)
      throw UsageError("an archive is binary; give -o FILE");
    archive_recording(input_, output_path_.path, open_output(input_.recordings(), kArchiveOutput));
    return 0;
  }
};

}  // namespace

std::unique_ptr<Command> make_archive_command() { return std::make_unique<ArchiveCommand>(); }

}  // namespace perfsym::core
