#include <fcntl.h>
#include <malloc.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cfloat>
#include <filesystem>

#include "base/text.h"
#include "cli/archiving.h"
#include "cli/command.h"
#include "cli/explorer.h"
#include "cli/jit_folder.h"
#include "cli/other_programs.h"
#include "cli/run/jit_symbols.h"
#include "cli/run/supervisor.h"
#include "cli/run/targets.h"
#include "cli/terminal.h"
#include "files/cache.h"
#include "output/text/answer_text.h"
#include "query/edited_profile.h"
#include "streams/compactor.h"

namespace perfsym::core {
namespace {

/// Keeps other runs in a file's folder from renaming it meanwhile.
File lock_folder_of(const std::string& path) {
  File folder(open(std::filesystem::absolute(path).parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC), path);
  flock(folder.descriptor(), LOCK_EX);
  return folder;
}

/// The earlier one is kept as perf keeps it, so that a run loses nothing, and `diff` compares the last two.
void give_name(const std::string& name, OutputFile& data) {
  const File lock = lock_folder_of(name);
  if (std::error_code failure;
      std::filesystem::is_regular_file(std::filesystem::symlink_status(data.target(), failure))) {
    const std::string old = data.target() + ".old";
    std::filesystem::rename(data.target(), old, failure);
    if (failure) throw FileError(old, failure.value());
    std::filesystem::remove_all(jit_folder_of(old), failure);
    std::filesystem::rename(jit_folder_of(name), jit_folder_of(old), failure);
  }
  data.commit();
}

/// Runs that have started since then may have moved it on. Throws Error.
std::string present_name(const std::string& name, const File& data) {
  for (const std::string& path : {name, name + ".old"}) {
    if (FileStamp::of(path).value_or(FileStamp()).is_same_file(data.stamp())) return path;
  }
  const std::string path = fmt::format("{}.{}", name, getpid());
  OutputFile copy(path, {.is_private = true});
  copy.write(as_text(Blob::of_file(data, FileAccess::map).bytes()));
  copy.commit();
  return path;
}

/// What is left of them after the runtime was hidden ends in the kernel. Its idle threads would fill the summary.
void leave_out_waits_of_runtime(Profile& profile) {
  const Rows<NodeId, RootId> roots = profile.root_of_each_node();
  for (const NodeId id : profile.nodes.ids()) {
    Profile::Node& node = profile.nodes[id];
    Profile::Root& root = profile.roots[roots[id]];
    if (root.state == ThreadState::sleeping && !node.is_root() && profile.binary_of(node.place()).is_in_kernel)
      root.left_out += std::exchange(node.self, {});
  }
}

class RunCommand : public Command {
 public:
  void declare(CommandLine& line) override {
    line.examples = {"perfsym run ./myapp --its-option", "perfsym run --wall -- python3 app.py",
                     "perfsym run -p 1234,1240 --duration 10", "perfsym run -e cache-misses -c 10000 ./myapp",
                     "perfsym run -b -- ./myapp    # other options go to perf record"};
    line.takes_command(command_, options_.passed_on);
    output_path_ = {"profile.html"};
    declare_output(line, "The page (default: profile.html)");
    line.option("--data", "FILE", "The compact recording; one that is there becomes FILE.old (default: perf.data)",
                data_path_.setter());

    declare_targets(line, options_);
    line.option("--duration", "SECONDS", "End the recording after so long",
                [this](const std::string& text) { duration_ = std::max<std::uint64_t>(1, time_from(text)); });

    line.flag("--wall", "Record waits too, and show all of each thread's time", options_.wants_waits);
    line.flag("--no-jit", "Do not read Python's frames, nor ask Node, the JVM and .NET for their symbols",
              options_.reads_interpreters, false);
    line.flag("--no-page", "Write only the recording, and print the summary", has_page_, false);
    line.flag("--archive", "Also pack the recording with all its files, as FILE.tar.zst", archives_);
    line.flag("--keep-failed", "Keep the stack dumps that could not be unwound for want of a file", keeps_failed_);
    explorer_.declare(line, input_);
  }

  int run(const std::vector<std::string>& arguments) override {
    constexpr int kNotFound = 127;
    constexpr int kCannotRun = 126;
    check_options();
    if (has_page_) explorer_.open(output_path_, {});
    const std::unique_ptr<OutputFile> data = data_path_.open(kRecordingOutput);
    if (archives_) output_ = OutputPath{archive_path()}.open(kArchiveOutput);
    options_.command_line = {"perfsym", "run"};
    options_.command_line.insert(options_.command_line.end(), arguments.begin(), arguments.end());
    // Readers tell the recorder's options from the program's by it.
    const auto program_start = options_.command_line.end() - std::ssize(command_);
    if (!command_.empty() && program_start[-1] != "--") options_.command_line.insert(program_start, "--");
    std::optional<Process> program;
    if (!command_.empty())
      program = Process::prepare(command_, options_.reads_interpreters ? jit_settings() : decltype(jit_settings())());
    const AttachedJvms jvms(options_.reads_interpreters ? options_.pids : std::vector<std::int32_t>());
    Supervisor supervisor(options_, program ? &*program : nullptr, duration_);
    if (const int error = program ? program->release() : 0; error != 0) {
      tell(FileError(command_.front(), error).what());
      return error == ENOENT ? kNotFound : kCannotRun;
    }
    supervisor.watch();
    // A JVM may end before the recording does.
    const std::jthread asking([&] { jvms.ask_for_maps(); });
    try {
      give_name(data_path_.path, *data);
      compact(supervisor, *data);
      malloc_trim(0);
      jvms.ask_for_maps();
      present(data->file());
    } catch (const Error& error) {
      tell(error.what());
      supervisor.finish();
      return std::max(1, supervisor.outcome());
    }
    return supervisor.outcome();
  }

 private:
  void check_options() const {
    check_targets(options_, command_);

    if (output_path_.is_standard_output() || data_path_.is_standard_output())
      throw UsageError("standard output is the program's; give a file");

    if (std::filesystem::weakly_canonical(std::filesystem::absolute(output_path_.path)) ==
        std::filesystem::weakly_canonical(std::filesystem::absolute(data_path_.path)))
      throw UsageError("the page and the recording need different names; --data names the recording");
  }

  void compact(Supervisor& supervisor, OutputFile& data) {
    SessionOptions options = input_.session;
    options.input = data_path_.path;
    options.source = supervisor.recorder();
    // The program has the other CPUs, and samples must not wait for a server.
    options.jobs = 1;
    options.search.use_debuginfod = false;
    // The rules for a JVM's frames come from its code, unless `run` has started it with frame pointers.
    options.search.follows_jitdumps = command_.empty();
    Compactor::prepare_options(options.samples, options.stacks);
    Session session(options);
    session.machines().changes().observe([&](const Change& change) {
      jit_files_.note(change);
      const Image* image = change.mapping.image;
      if (image == nullptr || image->kind() != Image::Kind::file || (change.mapping.protection & PROT_EXEC) == 0)
        return;
      // By its first sample, the file or its whole container may be gone.
      if (image->binary() != nullptr && !image->root().empty()) static_cast<void>(image->debug_file());
    });
    Compactor compactor(session.recording(), session.code(), keeps_failed_, data);
    run_pipeline(session.workload(), compactor);
    compactor.finish();
    supervisor.finish();
    session.check_corruption();
    print_warnings(supervisor.recorder()->diagnostics.warnings());
    if (compactor.failed() > 0 && !keeps_failed_)
      tell(fmt::format("warning: {} could not be unwound for want of a file; --keep-failed keeps them for a later try",
                       counted(compactor.failed(), "stack dump")));
    input_.session.search.held_files = session.code().finder.hold_files();
  }

  [[nodiscard]] std::string archive_path() const { return data_path_.path + ".tar.zst"; }

  void present(const File& data) {
    File lock = lock_folder_of(data_path_.path);
    const std::string name = input_.session.input = present_name(data_path_.path, data);
    const auto asks_itself = [](const std::string& word) { return word.find("--perf-prof") != std::string::npos; };
    jit_files_.keep(name, !command_.empty() && options_.reads_interpreters &&
                              std::ranges::none_of(command_, asks_itself) && !asks_itself(environment("NODE_OPTIONS")));
    const Request plain = input_;
    if (options_.wants_waits) input_.session.samples.timing = Timing::wall;
    input_.infer_by_default();
    // Its arguments may be secret.
    if (explorer_.title.empty() && !command_.empty()) explorer_.title = base_name(command_.front());
    Analysis& analysis = analysis_.emplace(input_);
    lock = {};
    has_page_ ? explorer_.write(analysis, input_) : static_cast<void>(analysis.aggregate());
    keep_jit_files(analysis.code().finder, name);
    print_summary(analysis.profile());
    if (archives_) archive_recording(plain, archive_path(), *output_);
    tell(fmt::format("wrote {}, {:.2f} MB", name, static_cast<double>(data.size()) / 1e6));
    has_page_ ? explorer_.finish(analysis, true) : print_warnings(analysis.warnings());
    if (!has_browser() && isatty(STDERR_FILENO) != 0) tell("`perfsym browse` shows it in this terminal");
    keep_binaries(analysis.code().finder);
  }

  /// On standard error, as standard output is the program's.
  void print_summary(Profile& profile) const {
    constexpr std::size_t kRows = 10;
    constexpr std::size_t kWidth = 110;
    const bool waits = options_.wants_waits;
    if (profile.sampled_events().empty()) {
      return tell(!options_.events.empty()
                      ? "there are no samples, as the event did not occur often enough; -c 1 samples each"
                      : "there are no samples, as next to no CPU time was used; --wall shows the waits, and -F samples "
                        "more often");
    }
    profile.timeline.clear();
    StackEdits edits{.hides_runtime = true, .charges_askers = waits};
    if (std::ranges::any_of(profile.binaries,
                            [](const Profile::Binary& binary) { return binary.is_generated && binary.has_names; }))
      edits.hide_binary = {R"(/(lib)?(python[\d.]*t?|node|jvm|jli|coreclr)(\.so[\d.]*)?$)"};
    edit_stacks(profile, edits);
    if (!edits.hide_binary.empty()) leave_out_waits_of_runtime(profile);
    const Question question{
        .keys = SortKeys::parse(waits ? "state,function" : "function"), .least_percent = DBL_MIN, .most_rows = kRows};
    Answer answer = sum_up(profile, question);
    answer.more_rows = 0;
    const std::size_t width = terminal_width();
    File::duplicate(STDERR_FILENO, "standard error")
        .write(as_bytes("\n" +
                        report_text(answer, question, {.width = width == 0 ? kWidth : width},
                                    "; runtimes are charged to their callers") +
                        "\n"));
  }

  std::vector<std::string> command_;
  RecorderOptions options_;
  std::uint64_t duration_ = 0;
  OutputPath data_path_{"perf.data"};
  bool has_page_ = true;
  bool archives_ = false;
  bool keeps_failed_ = false;
  JitFiles jit_files_;
  Explorer explorer_;
};

}  // namespace

std::unique_ptr<Command> make_run_command() { return std::make_unique<RunCommand>(); }

}  // namespace perfsym::core
