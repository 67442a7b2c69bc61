
#include "answers/questions.h"
#include "base/text.h"
#include "cli/browser/browser.h"
#include "cli/command.h"
#include "cli/run/supervisor.h"
#include "cli/run/targets.h"
#include "cli/terminal.h"
#include "output/text/answer_text.h"
#include "record/procfs.h"
#include "record/recent_records.h"
#include "streams/compactor.h"

namespace perfsym::core {
namespace {

constexpr std::uint64_t kNanosecondsInSecond = 1'000'000'000;

/// What `browse` and `top` share.
class TerminalCommand : public Command {
 protected:
  Browser::Subject subject(std::vector<std::string> options) {
    const Request asked = input_;
    if (input_.session.samples.timing != Timing::none) input_.question.keys = SortKeys::parse("state,wait,function");
    prepare_question(input_, true);
    input_.session.symbols.lines = true;
    return {input_.question, std::move(options), [this, asked](std::size_t width) {
              Request request = asked;
              request.question.kind = Question::Kind::waits;
              request.question.most_rows = 100;
              prepare_question(request, true);
              if (recent_) request.session.source = recent_();
              Collection collection(request.session, request.recordings(), request.question.edits);
              return delay_text(ask(collection, request.question), {.width = width});
            }};
  }
  [[nodiscard]] ProfileNeeds needs() const { return {{.threads = true}, input_.question.keys.value_or(SortKeys())}; }

  std::function<std::shared_ptr<RecordSource>()> recent_;
};

class BrowseCommand : public TerminalCommand {
 public:
  void declare(CommandLine& line) override {
    line.examples = {"perfsym browse", "perfsym browse -i core --hide-runtime"};
    input_.declare_weight(line);
    input_.declare_source_map(line);
    input_.declare_query(line, Request::Inputs::listed);
  }

  int run(const std::vector<std::string>& arguments) override {
    Screen::require_terminal("perfsym report or perfsym view");
    Browser browser(subject(arguments));
    Analysis& analysis = analysis_.emplace(input_);
    browser.show(analysis.aggregate_unedited(needs()));
    clear_progress();
    if (!analysis.warnings().empty()) browser.note = "Warning: " + analysis.warnings().front();
    for (Screen screen; browser.draw(screen), browser.press(screen.next_input(-1));) continue;
    print_warnings(analysis.warnings());
    if (!browser.printed_command.empty()) OutputFile("-").write(printable(browser.printed_command) + "\n");
    return 0;
  }
};

class TopCommand : public TerminalCommand {
 public:
  void declare(CommandLine& line) override {
    line.examples = {"perfsym top -p 1234", "perfsym top -- ./myapp", "sudo perfsym top -a"};
    line.takes_command(command_, options_.passed_on);
    declare_targets(line, options_);
    const auto own_options = std::ssize(line.options);
    line.option("--window", "SECONDS", "How far back the figures go (default: 5)",
                [this](const std::string& text) { window_ = time_from(text); });
    line.option("--data", "FILE", "What the key w writes (default: top.data)", data_path_.setter());
    input_.declare_weight(line);
    input_.declare_source_map(line);
    input_.declare_query(line, Request::Inputs::none);
    // These choose what is recorded here, and not among its samples.
    const auto taken = std::ranges::remove_if(
        line.options.begin() + own_options, line.options.end(), [](const CommandLine::Option& option) {
          return is_one_of(option.name(), "--pid", "--event", "--comms", "--time");
        });
    line.options.erase(taken.begin(), taken.end());
  }

  int run(const std::vector<std::string>& /*arguments*/) override {
    check_targets(options_, command_);
    if (!needs_no_perf(options_)) throw UsageError("top takes only what perfsym records by itself");
    Screen::require_terminal("perfsym run --duration SECONDS");
    options_.wants_waits = input_.session.samples.timing != Timing::none;
    input_.session.input = "the running program";
    input_.session.jobs = 1;
    input_.session.search.use_debuginfod = false;
    Browser::Subject shown = subject({"-i", data_path_.path});
    shown.is_live = true;
    Browser browser(shown);
    std::optional<Process> program;
    if (!command_.empty()) program = Process::prepare(command_, {}, true);
    Supervisor supervisor(options_, program ? &*program : nullptr, 0);
    if (const int error = program ? program->release() : 0; error != 0) throw FileError(command_.front(), error);
    supervisor.watch();
    RecentRecords records(window_);
    recent_ = [&] { return records.recording(shown_time_); };
    {
      const std::jthread reader([&, &recorder = *supervisor.recorder()](const std::stop_token& token) {
        const std::stop_callback stopper(token, [&] { recorder.stop(); });
        std::vector<std::byte> buffer(limits::kMebibyte);
        while (const std::size_t size = recorder.read(buffer)) records.add(Bytes(buffer).first(size));
      });
      follow(browser, supervisor, records);
    }
    if (program && !program->has_ended()) kill(program->pid(), SIGTERM);
    supervisor.finish();
    if (!browser.printed_command.empty()) OutputFile("-").write(printable(browser.printed_command) + "\n");
    return 0;
  }

 private:
  void follow(Browser& browser, const Supervisor& supervisor, RecentRecords& records) {
    Screen screen;
    Profile nothing;
    browser.show(nothing);
    std::uint64_t next = monotonic_time() + kNanosecondsInSecond / 4;
    for (bool is_paused = false, is_stale = true, has_ended = false; !supervisor.is_interrupted();) {
      if (!is_paused && !has_ended && monotonic_time() >= next) {
        has_ended = supervisor.recorder()->has_ended();
        if (has_ended) browser.note = "The program has ended; these are its last seconds.";
        refresh(browser);
        next = monotonic_time() + kNanosecondsInSecond;
        is_stale = true;
      }
      if (is_stale) browser.draw(screen);
      const Screen::Input input = screen.next_input(100);
      is_stale = input.key != Screen::Input::kNone;
      const bool is_own_key = !browser.is_typing();
      if (!browser.press(input)) return;
      if (is_own_key && input.key == ' ') records.hold(is_paused = !is_paused);
      if (is_own_key && input.key == 'w') browser.note = save();
      if (is_paused && browser.note.empty() && input.key == ' ') browser.note = "Paused; Space goes on.";
    }
  }

  void refresh(Browser& browser) {
    shown_time_ = monotonic_time();
    SessionOptions options = input_.session;
    options.source = recent_();
    const std::shared_ptr<CodeKnowledge> code = collection_ ? collection_->session().shared_code() : nullptr;
    collection_.reset();
    browser.show(
        collection_.emplace(options, std::vector{options.input}, StackEdits(), code).aggregate_unedited(needs()));
  }

  std::string save() try {
    SessionOptions options = input_.session;
    options.source = recent_();
    Compactor::prepare_options(options.samples, options.stacks);
    Session session(options);
    const std::unique_ptr<OutputFile> file = data_path_.open(kRecordingOutput);
    Compactor compactor(session.recording(), session.code(), false, *file);
    run_pipeline(session.workload(), compactor);
    compactor.finish();
    return "Wrote " + data_path_.path;
  } catch (const Error& error) {
    return error.what();
  }

  std::vector<std::string> command_;
  RecorderOptions options_;
  std::uint64_t window_ = 5 * kNanosecondsInSecond;
  std::uint64_t shown_time_ = 0;
  OutputPath data_path_{"top.data"};
  std::optional<Collection> collection_;
};

}  // namespace

std::unique_ptr<Command> make_browse_command() { return std::make_unique<BrowseCommand>(); }
std::unique_ptr<Command> make_top_command() { return std::make_unique<TopCommand>(); }

}  // namespace perfsym::core
