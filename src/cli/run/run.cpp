#include <fmt/format.h>
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>

#include "base/text.h"
#include "cli/archiving.h"
#include "cli/command.h"
#include "cli/explorer.h"
#include "cli/jit_folder.h"
#include "cli/run/jit_symbols.h"
#include "cli/run/recorder.h"
#include "cli/terminal.h"
#include "streams/compactor.h"
#include "output/text/answer_text.h"
#include "query/edited_profile.h"
#include <cfloat>

namespace perfsym::core {
namespace {

/// As perf does, so that a run loses nothing, and `diff` compares the last two.
void keep_as_old(const std::string& name, const OutputFile& successor) {
  std::error_code failure;
  if (!std::filesystem::is_regular_file(std::filesystem::symlink_status(successor.target(), failure))) return;
  const std::string old = successor.target() + ".old";
  std::filesystem::rename(successor.target(), old, failure);
  if (failure) throw FileError(old, failure.value());
  std::filesystem::remove_all(jit_folder_of(old), failure);
  std::filesystem::rename(jit_folder_of(name), jit_folder_of(old), failure);
}

class RunCommand : public Command {
 public:
  void declare(CommandLine& line) override {
    line.examples = {"perfsym run ./myapp --its-option", "perfsym run --wall -- python3 app.py", "perfsym run -p 1234",
                     "perfsym run -e cache-misses -c 10000 -- ./myapp    # other options go to perf record"};
    line.takes_command(command_, options_.passed_on);
    output_path_ = {"profile.html"};
    declare_output(line, "The page (default: profile.html)");
    line.option("--data", "FILE", "The compact recording; one that is there becomes FILE.old (default: perf.data)",
                data_path_.setter());
    line.option("-p,--pid", "PID", "Record this process until it ends, or until Ctrl-C",
                [this](const std::string& text) { pid_ = static_cast<pid_t>(number_in(text, 1, INT32_MAX)); });
    line.option("-F,--freq", "HZ", "Samples in a second of running (default: 999)", [this](const std::string& text) {
      options_.rate = static_cast<unsigned>(number_in(text, 1, INT32_MAX));
    });
    line.flag("--wall", "Record waits too, and show all of each thread's time", options_.wants_waits);
    line.flag("--no-jit", "Do not ask Python, Node, the JVM and .NET for their symbols", asks_runtimes_, false);
    line.flag("--archive", "Also pack the recording with all its files, as FILE.tar.zst", archives_);
    line.flag("--keep-failed", "Keep the stack dumps that could not be unwound for want of a file", keeps_failed_);
    explorer_.declare(line, input_);
  }

  int run(const std::vector<std::string>& /*arguments*/) override {
    constexpr int kNotFound = 127;
    constexpr int kCannotRun = 126;
    if (command_.empty() == (pid_ == 0))
      throw UsageError("give either a command, after -- if there are options for perf, or -p PID");
    if (output_path_.is_standard_output() || data_path_.is_standard_output())
      throw UsageError("standard output is the program's; give a file");
    if (pid_ != 0 && kill(pid_, 0) != 0) throw FileError(fmt::format("process {}", pid_), errno);
    if (std::filesystem::weakly_canonical(std::filesystem::absolute(output_path_.path)) ==
        std::filesystem::weakly_canonical(std::filesystem::absolute(data_path_.path)))
      throw UsageError("the page and the recording need different names; --data names the recording");
    explorer_.open(output_path_, {});
    const std::unique_ptr<OutputFile> data = data_path_.open(kRecordingOutput);
    if (archives_) output_ = OutputPath{archive_path()}.open(kArchiveOutput);
    std::optional<Process> program;
    if (pid_ == 0) program = Process::prepare(command_, asks_runtimes_ ? jit_settings() : decltype(jit_settings())());
    Recorder recorder(options_, program ? program->pid() : pid_);
    if (const int error = program ? program->release() : 0; error != 0) {
      tell(FileError(command_.front(), error).what());
      return error == ENOENT ? kNotFound : kCannotRun;
    }
    if (!program) tell("recording; Ctrl-C ends it");
    recorder.watch(program ? &*program : nullptr);
    keep_as_old(data_path_.path, *data);
    compact(recorder, *data);
    malloc_trim(0);
    if (!program && asks_runtimes_) ask_for_jit_symbols(pid_);
    present();
    return program ? program->status(false).value_or(0) : 0;
  }

 private:
  void compact(Recorder& recorder, OutputFile& data) {
    SessionOptions options = input_.session;
    options.input = recorder.stream_path();
    options.jobs = 2;  // one reads while the other unwinds, and the program has the rest
    Compactor::prepare_options(options.samples, options.stacks);
    Session session(options);
    std::set<std::int32_t> pids;
    session.machines().changes().observe([&](const Change& change) {
      const Image* image = change.mapping.image;
      if (image != nullptr && image->kind() == Image::Kind::generated) pids.insert(change.pid);
      if (image == nullptr || image->kind() != Image::Kind::file || (change.mapping.protection & PROT_EXEC) == 0)
        return;
      // By its first sample, the file or its whole container may be gone.
      if (image->binary() != nullptr && !image->root().empty()) static_cast<void>(image->debug_file());
    });
    Compactor compactor(session.recording(), session.code(), keeps_failed_, data);
    run_pipeline(session.workload(), compactor);
    compactor.finish();
    recorder.finish();
    session.check_corruption();
    input_.session.search.held_files = session.code().finder.hold_files();
    if (asks_runtimes_) remove_node_logs(pids);
  }

  [[nodiscard]] std::string archive_path() const { return data_path_.path + ".tar.zst"; }

  void present() {
    input_.session.input = data_path_.path;
    const Request plain = input_;
    if (options_.wants_waits) input_.session.samples.timing = Timing::wall;
    input_.infer_by_default();
    // Its arguments may be secret.
    if (explorer_.title.empty() && pid_ == 0) explorer_.title = base_name(command_.front());
    Analysis& analysis = analysis_.emplace(input_);
    explorer_.write(analysis, input_);
    keep_jit_files(analysis.code().finder, data_path_.path);
    print_summary(analysis.profile());
    if (archives_) archive_recording(plain, archive_path(), *output_);
    tell(fmt::format("wrote {}, {:.2f} MB", data_path_.path,
                     static_cast<double>(std::filesystem::file_size(data_path_.path)) / 1e6));
    explorer_.finish(analysis, true);
  }

  /// On standard error, as standard output is the program's.
  void print_summary(Profile& profile) const {
    constexpr std::size_t kRows = 10;
    constexpr std::size_t kWidth = 110;
    const bool waits = options_.wants_waits;
    profile.timeline.clear();
    edit_stacks(profile, {.hides_runtime = true, .charges_askers = waits});
    const Question question{.keys = SortKeys::parse(waits ? "state,function" : "function"), .least_percent = DBL_MIN, .most_rows = kRows};
    Answer answer = sum_up(profile, question);
    answer.more_rows = 0;
    const std::size_t width = terminal_width();
    File::duplicate(STDERR_FILENO, "standard error")
        .write(as_bytes("\n" + report_text(answer, question, {.width = width == 0 ? kWidth : width}, "; runtimes are charged to their callers") + "\n"));
  }

  std::vector<std::string> command_;
  pid_t pid_ = 0;
  RecorderOptions options_;
  OutputPath data_path_{"perf.data"};
  bool asks_runtimes_ = true;
  bool archives_ = false;
  bool keeps_failed_ = false;
  Explorer explorer_;
};

}  // namespace

std::unique_ptr<Command> make_run_command() { return std::make_unique<RunCommand>(); }

}  // namespace perfsym::core
