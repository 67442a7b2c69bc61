#include "cli/commands/questions.h"

#include <unistd.h>

#include "answers/questions.h"
#include "cli/terminal.h"
#include "output/tables/json_lines.h"
#include "output/tables/sqlite.h"
#include "samples/scheduler_events.h"

namespace perfsym::core {

void QuestionCommand::declare_question(CommandLine& line, Request::Inputs inputs, std::string_view output_help) {
  const Question::Kind kind = input_.question.kind;
  const bool has_grid = !is_one_of(kind, Question::Kind::annotate, Question::Kind::doctor);
  input_.declare_question(line, kind);
  if (has_grid) line.flag("--full-names", "Do not shorten names to fit the terminal", has_full_names_);
  line.choice("--format", has_grid ? "text|jsonl|markdown|sqlite" : "text|jsonl|sqlite",
              "For people (default) or for programs; by default, as the output's name ends",
              [this](const std::string& word) { format_ = word; });
  line.default_by_ending(
      "--format", output_path_.path,
      {{".jsonl", "jsonl"}, {".md", has_grid ? "markdown" : "text"}, {".db", "sqlite"}, {".sqlite", "sqlite"}});
  output_help.empty() ? declare_output(line) : declare_output(line, output_help);
  kind == Question::Kind::doctor ? input_.declare(line) : input_.declare_query(line, inputs);
}

int QuestionCommand::run(const std::vector<std::string>& /*arguments*/) {
  constexpr std::size_t kUsualRows = 40;
  Question& question = input_.question;
  const bool is_for_people = format_ == "text" || format_ == "markdown";
  const bool is_on_terminal = output_path_.is_standard_output() && isatty(STDOUT_FILENO) != 0;
  if (format_ == "sqlite") {
    if (is_on_terminal) throw UsageError("that format is binary; give -o FILE");
    require_sqlite();
    kind_.endings = ".db .sqlite";
  }
  style_.is_markdown = format_ == "markdown";
  style_.width = output_path_.is_standard_output() && !has_full_names_ ? terminal_width() : 0;
  // A tree is pruned by its shares.
  if (!question.most_rows && (style_.is_markdown || (is_on_terminal && is_for_people && !question.is_nested())))
    question.most_rows = kUsualRows;
  prepare_question(input_, is_for_people);

  OutputFile& output = open_output(input_.recordings(), kind_);
  Analysis& analysis = analysis_.emplace(input_);
  const Answer answer = ask(analysis, question);
  clear_progress();
  if (format_ == "sqlite") {
    write_sqlite(answer.tables, false, output);
  } else if (is_for_people) {
    write_for_people(text_of(answer));
  } else {
    output.write(json_lines(answer.tables) +
                 (question.kind == Question::Kind::doctor ? json_lines(answer.tables, 1) : ""));
  }
  if (is_for_people && kind_.endings.empty() && !(style_.is_markdown && question.kind == Question::Kind::diff))
    analysis.note_damage(output);
  analysis.finish(output, question.kind != Question::Kind::doctor);
  return conclude(answer);
}

namespace {

class ReportCommand : public QuestionCommand {
 public:
  ReportCommand() : QuestionCommand(Question::Kind::sums) {}

  void declare(CommandLine& line) override {
    line.examples = {"perfsym report",
                     "perfsym report --sort line --top 10",
                     "perfsym report --callers malloc --depth 5",
                     "perfsym report --tree --hide-runtime",
                     "perfsym report --mine src",
                     "perfsym report --event cycles,instructions",
                     "perfsym report -i 'runs/*.data' --sort host,function"};
    declare_question(line, Request::Inputs::listed);
  }
  std::string text_of(const Answer& answer) override { return report_text(answer, input_.question, style_); }
};

class DelayCommand : public QuestionCommand {
 public:
  explicit DelayCommand(Question::Kind kind) : QuestionCommand(kind) {}

  void declare(CommandLine& line) override {
    const bool are_waits = input_.question.kind == Question::Kind::waits;
    line.examples = {"perf record -g -e raw_syscalls:sys_enter -e raw_syscalls:sys_exit ./myapp && perfsym latency",
                     "perfsym latency --details 1 --slowest 10"};
    if (are_waits)
      line.examples = {std::string(SchedulerEvents::kRecordLine) + " ./myapp && perfsym waits",
                       "perfsym waits --state sleeping,disk --comms myapp"};
    line.option("--details", "N", "Give the first N rows a histogram and stacks (default: 3)",
                [this](const std::string& text) { style_.detailed = number_in(text, 0, INT32_MAX); });
    declare_question(line, are_waits ? Request::Inputs::listed : Request::Inputs::one);
  }
  std::string text_of(const Answer& answer) override { return delay_text(answer, style_); }
};

class AnnotateCommand : public QuestionCommand {
 public:
  AnnotateCommand() : QuestionCommand(Question::Kind::annotate) { kind_ = kPrivateText; }

  void declare(CommandLine& line) override {
    line.examples = {"perfsym annotate main", "perfsym annotate parser.cpp",
                     "perfsym annotate 'Parser::next' --source-map /build=$HOME/src"};
    declare_question(line, Request::Inputs::repeated);
  }
  std::string text_of(const Answer& answer) override { return annotation_text(answer); }
};

class DoctorCommand : public QuestionCommand {
 public:
  DoctorCommand() : QuestionCommand(Question::Kind::doctor) {}

  void declare(CommandLine& line) override {
    line.examples = {"perfsym doctor", "perfsym doctor --min-named 95 --comms myapp"};
    line.option("--min-named", "PERCENT", "Fail if a smaller share of frames has names",
                [this](std::string_view text) { least_named_ = percent_from(text); });
    declare_question(line, Request::Inputs::one);
  }
  std::string text_of(const Answer& answer) override { return doctor_text(answer); }
  int conclude(const Answer& answer) override {
    const Table::Row summary = answer.table("summary").rows().front();
    const double named = percent_of(summary.number("named_frames"), summary.number("frames"));
    if (named >= least_named_) return 0;
    tell(fmt::format("{:.2f}% of frames have names, which is less than {}%", named, least_named_));
    return 1;
  }

 private:
  double least_named_ = 0;
};

}  // namespace

std::unique_ptr<Command> make_report_command() { return std::make_unique<ReportCommand>(); }
std::unique_ptr<Command> make_waits_command() { return std::make_unique<DelayCommand>(Question::Kind::waits); }
std::unique_ptr<Command> make_latency_command() { return std::make_unique<DelayCommand>(Question::Kind::latency); }
std::unique_ptr<Command> make_annotate_command() { return std::make_unique<AnnotateCommand>(); }
std::unique_ptr<Command> make_doctor_command() { return std::make_unique<DoctorCommand>(); }

}  // namespace perfsym::core
