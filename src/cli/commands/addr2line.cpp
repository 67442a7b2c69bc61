#include <fmt/format.h>
#include <unistd.h>

#include <filesystem>

#include "base/parallel.h"
#include "base/text.h"
#include "cli/command.h"

namespace perfsym::core {
namespace {

class Addr2lineCommand : public Command {
 public:
  void declare(CommandLine& line) override {
    line.examples = {"perfsym addr2line -e myapp -f -i -C 0x1a40", "perfsym addr2line -e myapp -afi < addresses.txt"};
    line.option("ADDRESS", "ADDRESS", "ELF addresses in hexadecimal (default: one on each line of standard input)",
                addresses_);
    line.option("-e,--exe", "FILE", "The binary or its debug file (default: a.out)", path_);
    line.flag("-a,--addresses", "Print each address first", shows_addresses_);
    line.flag("-f,--functions", "Print function names", shows_functions_);
    line.flag("-i,--inlines", "Print the callers of inlined functions too", shows_inlines_);
    line.flag("-C,--demangle", "Demangle names", demangles_);
    line.flag("-s,--basenames", "Print files without their folders", shows_base_names_);
    line.flag("-p,--pretty-print", "Print each position on one line", is_pretty_);
    input_.declare_search(line);
  }

  int run(const std::vector<std::string>& /*arguments*/) override {
    CodeKnowledge& code = code_.emplace(
        input_.session.search, SymbolOptions{.names = demangles_ ? NameStyle::with_parameters : NameStyle::as_stored,
                                             .inflating_jobs = available_cpus()});
    const File readable = File::open_regular(path_);
    image_ = &code.catalog.file({.path = std::filesystem::absolute(path_)});
    if (image_->binary() == nullptr)
      throw Error(fmt::format("{}: {}", path_, code.finder.searches().front()->main_refusal()->detail));
    OutputFile& output = open_output(path_);
    if (addresses_.empty()) {
      answer_standard_input(code.symbolizer, output);
    } else {
      answer(code.symbolizer, {addresses_.begin(), addresses_.end()}, output);
    }
    print_warnings(code.diagnostics.warnings());
    return 0;
  }

 private:
  /// Answers whatever has arrived at once, since callers wait for one answer before they ask again.
  void answer_standard_input(Symbolizer& symbolizer, OutputFile& output) const {
    const File input = File::duplicate(STDIN_FILENO, "standard input");
    std::vector<std::byte> buffer(limits::kMebibyte);
    std::string pending;
    for (bool is_open = true; is_open;) {
      const std::size_t size = input.read_some(buffer);
      is_open = size > 0;
      pending += as_text(Bytes(buffer).first(size));
      const std::size_t end = is_open && pending.size() < 2 * buffer.size() ? pending.rfind('\n') + 1 : pending.size();
      std::vector<std::string_view> lines;
      for (std::string_view rest = without_byte_order_mark(std::string_view(pending).substr(0, end)); !rest.empty();)
        lines.push_back(take_line(rest));
      answer(symbolizer, lines, output);
      pending.erase(0, end);
    }
  }

  void answer(Symbolizer& symbolizer, const std::vector<std::string_view>& questions, OutputFile& output) const {
    std::vector<std::string> answers(questions.size());
    parallel_for(questions.size(), questions.size() < 64 ? 1 : available_cpus(), [&](std::size_t index) {
      answers[index] = answer_for(symbolizer, parse_hex(trimmed(questions[index])));
    });
    std::string text;
    for (const std::string& one : answers) text += one;
    code_->finder.check_unchanged();
    output.write(text);
  }

  /// As in binutils, what is no address gets the answer of an unknown one. Programs use that to find an answer's end.
  [[nodiscard]] std::string answer_for(Symbolizer& symbolizer, std::optional<std::uint64_t> address) const {
    const Resolution resolution =
        address ? symbolizer.resolve(*image_, {*address}) : Resolution{.frames = {SourceFrame()}};
    std::string text = shows_addresses_ ? fmt::format("0x{:0{}x}{}", address.value_or(0),
                                                      2 * image_->binary()->word_size(), is_pretty_ ? ": " : "\n")
                                        : "";
    for (const SourceFrame& frame : std::span(resolution.frames).first(shows_inlines_ ? resolution.frames.size() : 1)) {
      const SourcePosition& position = frame.position;
      const bool is_unknown = frame.name.empty() && position.file.empty();
      if (is_pretty_ && &frame != &resolution.frames.front()) text += " (inlined by) ";
      const std::string_view pretty_separator = is_unknown ? " " : " at ";
      if (shows_functions_)
        text += fmt::format("{}{}", frame.name.empty() ? "??" : printable(frame.name),
                            is_pretty_ ? pretty_separator : "\n");
      text += position.file.empty() ? "??" : printable(shows_base_names_ ? base_name(position.file) : position.file);
      text += position.line == 0 && !is_unknown ? ":?" : fmt::format(":{}", position.line);
      text += frame.discriminator != 0 && position.line != 0 ? fmt::format(" (discriminator {})\n", frame.discriminator)
                                                             : "\n";
    }
    return text;
  }

  InputOptions input_;
  std::string path_ = "a.out";
  std::vector<std::string> addresses_;
  bool shows_addresses_ = false;
  bool shows_functions_ = false;
  bool shows_inlines_ = false;
  bool demangles_ = false;
  bool shows_base_names_ = false;
  bool is_pretty_ = false;
  std::optional<CodeKnowledge> code_;
  const Image* image_ = nullptr;
};

}  // namespace

std::unique_ptr<Command> make_addr2line_command() { return std::make_unique<Addr2lineCommand>(); }

}  // namespace perfsym::core
