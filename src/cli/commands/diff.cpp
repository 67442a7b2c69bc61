#include "answers/exports.h"
#include "cli/commands/questions.h"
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
    for (const std::string& failure : gate_failures(answer, input_.question, false)) tell(failure);
    return answer.table("failures").size() == 0 ? 0 : kGateFailed;
  }

 private:
  std::array<std::string, 2> plain_;
  std::vector<std::string> later_;
};

}  // namespace

std::unique_ptr<Command> make_diff_command() { return std::make_unique<DiffCommand>(); }

}  // namespace perfsym::core
