#pragma once

#include "cli/command.h"
#include "output/text/answer_text.h"

namespace perfsym::core {

/// A command that asks a question, and writes its answer in any format of tables.
class QuestionCommand : public Command {
 public:
  int run(const std::vector<std::string>& arguments) override;

 protected:
  explicit QuestionCommand(Question::Kind kind) { input_.question.kind = kind; }

  /// After the command's own options.
  void declare_question(CommandLine& line, Request::Inputs inputs, std::string_view output_help = "");
  [[nodiscard]] virtual std::string text_of(const Answer& answer) = 0;
  /// Returns the exit status.
  virtual int conclude(const Answer& /*answer*/) { return 0; }

  std::string format_ = "text";
  TextStyle style_;
  OutputKind kind_;

 private:
  bool has_full_names_ = false;
};

}  // namespace perfsym::core
