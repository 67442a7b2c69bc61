#include <fcntl.h>
#include <sys/stat.h>

#include "answers/exports.h"
#include "answers/questions.h"
#include "cli/commands/questions.h"
#include "cli/run/process.h"
#include "cli/terminal.h"

namespace perfsym::core {
namespace {

class DiffCommand : public QuestionCommand {
 public:
  DiffCommand() : QuestionCommand(Question::Kind::diff) {}

  void declare(CommandLine& line) override {
    line.examples = {"perfsym diff perf.data.old perf.data", "perfsym diff before.data after.data -o diff.html",
                     "perfsym diff --before old-*.data --after new-*.data --fail-over 5% --format markdown"};
    line.option("BEFORE", "FILE", "The earlier recording (default: perf.data.old)", plain_[0]);
    line.option("AFTER", "FILE", "The later recording (default: perf.data)", plain_[1]);
    line.option("--after", "FILE", "Several runs of the later kind", later_).takes_many = true;
    declare_question(line, Request::Inputs::none, "Write to this file; .html and .svg give a differential flame graph");
  }

  int run(const std::vector<std::string>& arguments) override {
    if (input_.earlier.empty() != later_.empty() || (!later_.empty() && !plain_[0].empty()))
      throw UsageError("give two recordings, or both --before and --after");
    if (later_.empty()) {
      input_.earlier = {plain_[0].empty() ? "perf.data.old" : plain_[0]};
      later_ = {plain_[1].empty() ? "perf.data" : plain_[1]};
    }
    for (const std::string& pattern : input_.earlier) input_.add_recordings(pattern);
    input_.question.earlier_runs = static_cast<std::uint32_t>(input_.recordings().size());
    for (const std::string& pattern : later_) input_.add_recordings(pattern);
    if (format_ == "text" && (output_path_.ends_with(".html") || output_path_.ends_with(".svg")))
      kind_.endings = ".html .svg";
    return QuestionCommand::run(arguments);
  }

  std::string text_of(const Answer& answer) override {
    return kind_.endings.empty()
               ? diff_text(answer, input_.question, analysis_->profile().recordings.size(), style_)
               : differential_flame_graph(*analysis_, input_.question, answer, output_path_.ends_with(".html"));
  }

  int conclude(const Answer& answer) override {
    constexpr int kGateFailed = 3;
    constexpr int kNoVerdict = 4;
    for (const Table::Row& row : answer.table("verdict").rows()) {
      if (row.text("verdict") != "undecidable") continue;
      tell(fmt::format("there is no verdict, as {}", row.text("reason")));
      return kNoVerdict;
    }
    for (const std::string& failure : gate_failures(answer, input_.question, false)) tell(failure);
    return answer.table("failures").size() == 0 ? 0 : kGateFailed;
  }

 protected:
  std::array<std::string, 2> plain_;
  std::vector<std::string> later_;
};

/// Records two commands in turns, so that a slow minute hits both.
class CompareCommand : public DiffCommand {
 public:
  void declare(CommandLine& line) override {
    line.examples = {"perfsym compare -- old/app input -- new/app input",
                     "perfsym compare --wall --fail-over 2% -- ./old.sh -- ./new.sh"};
    line.takes_command(commands_, passed_on_);
    line.option("--runs", "N", "The most runs of each (default: 10)",
                [this](const std::string& text) { most_runs_ = number_in(text, 1, 1000); });
    line.option("--data", "DIR", "Where the recordings are kept (default: compare.runs)", folder_);
    declare_question(line, Request::Inputs::none, "Write to this file; .html and .svg give a differential flame graph");
    std::erase_if(line.options, [](const CommandLine::Option& option) { return option.name() == "--before"; });
    input_.question.most_growth = 5;
  }

  int run(const std::vector<std::string>& arguments) override {
    constexpr std::size_t kFewestRuns = 3;
    const auto middle = std::ranges::find(commands_, "--");
    if (middle == commands_.begin() || commands_.end() - middle < 2)
      throw UsageError("give -- OLD COMMAND -- NEW COMMAND");

    if ((mkdir(folder_.c_str(), S_IRWXU) != 0 && errno != EEXIST) || access(folder_.c_str(), W_OK | X_OK) != 0)
      throw FileError(folder_, errno);
    for (std::size_t number = 1; number <= most_runs_ && (number <= kFewestRuns || !is_clear()); ++number) {
      tell(fmt::format("run {} of at most {}", number, most_runs_));
      input_.earlier.push_back(record({commands_.begin(), middle}, fmt::format("{}/old-{}.data", folder_, number)));
      later_.push_back(record({middle + 1, commands_.end()}, fmt::format("{}/new-{}.data", folder_, number)));
    }
    return DiffCommand::run(arguments);
  }

 private:
  [[nodiscard]] std::string record(const std::vector<std::string>& command, const std::string& path) const {
    std::vector<std::string> words{"/proc/self/exe", "run", "--no-page", "--data", path};
    if (input_.session.samples.timing != Timing::none) words.emplace_back("--wall");
    words.insert(words.end(), passed_on_.begin(), passed_on_.end());
    words.emplace_back("--");
    words.insert(words.end(), command.begin(), command.end());
    const File nothing(open("/dev/null", O_RDWR | O_CLOEXEC), "/dev/null");
    const File messages = File::scratch();
    const int status =
        Process::start_helper(words, {{0, &nothing}, {1, &nothing}, {2, &messages}}, false).status(true).value_or(1);
    if (status == 0) return path;
    std::string end(std::min<std::uint64_t>(messages.size(), 1000), '\0');
    end.resize(messages.read_at(messages.size() - end.size(), std::as_writable_bytes(std::span(end))));
    for (const std::string_view line : split(trimmed(end), '\n')) tell(line);
    throw Error(fmt::format("{} has ended with status {}", command.front(), status));
  }

  /// Whether the gate fails, or the total has surely not grown by too much.
  [[nodiscard]] bool is_clear() const {
    Request request = input_;
    std::vector<std::string> all = input_.earlier;
    all.insert(all.end(), later_.begin(), later_.end());
    request.set_recordings(all);
    request.question.earlier_runs = static_cast<std::uint32_t>(later_.size());
    prepare_question(request, false);
    Analysis analysis(request);
    const Answer answer = ask(analysis, request.question);
    const Table::Row whole = answer.table("whole").rows().front();
    return answer.table("verdict").rows().front().text("verdict") != "passes" ||
           100 * (whole.real("total_change") + whole.real("total_margin")) <=
               request.question.most_growth.value_or(0) * whole.real("total_before");
  }

  std::vector<std::string> commands_;
  std::vector<std::string> passed_on_;
  std::size_t most_runs_ = 10;
  std::string folder_ = "compare.runs";
};

}  // namespace

std::unique_ptr<Command> make_diff_command() { return std::make_unique<DiffCommand>(); }
std::unique_ptr<Command> make_compare_command() { return std::make_unique<CompareCommand>(); }

}  // namespace perfsym::core
