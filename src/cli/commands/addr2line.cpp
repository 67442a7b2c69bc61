#include <fmt/format.h>
#include <unistd.h>

#include <filesystem>

#include "base/parallel.h"
#include "base/text.h"
#include "cli/command.h"
#include "elf/elf_symbols.h"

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
    line.option("-C,--demangle", "", "Demangle names; =STYLE is accepted as in binutils",
                [this](const std::string& style) {
                  constexpr std::array kStyles{"", "none", "auto", "gnu-v3", "java", "gnat", "dlang", "rust"};
                  if (std::ranges::find(kStyles, style) == kStyles.end())
                    throw UsageError("--demangle: there is no style " + style);
                  demangles_ = style != "none";
                })
        .may_have_value = true;
    line.option("-j,--section", "NAME", "Addresses count from the start of this section", section_name_);
    line.flag("-s,--basenames", "Print files without their folders", shows_base_names_);
    line.flag("-p,--pretty-print", "Print each position on one line", is_pretty_);
    input_.declare_search(line);
  }

  int run(const std::vector<std::string>& /*arguments*/) override {
    CodeKnowledge& code = code_.emplace(
        input_.session.search, SymbolOptions{.names = demangles_ ? NameStyle::with_parameters : NameStyle::as_stored,
                                             .jobs = available_cpus()});
    const File readable = File::open_regular(path_);
    image_ = &code.catalog.file({.path = std::filesystem::absolute(path_)});
    if (image_->binary() == nullptr)
      throw Error(fmt::format("{}: {}", path_, code.finder.searches().front()->main_refusal()->detail));
    if (!section_name_.empty()) {
      const std::vector<Section>& sections = image_->binary()->sections();
      const auto found = std::ranges::find(sections, section_name_, &Section::name);
      if (found == sections.end()) throw Error(fmt::format("{}: it has no section {}", path_, section_name_));
      section_ = &*found;
    }
    OutputFile& output = open_output({path_});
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
      answers[index] = answer_for(symbolizer, address_in(trimmed(questions[index])));
    });
    std::string text;
    for (const std::string& one : answers) text += one;
    code_->finder.check_unchanged();
    output.write(text);
  }

  /// As in binutils: hexadecimal digits whatever follows them, or SYMBOL[+OFFSET].
  [[nodiscard]] std::optional<std::uint64_t> address_in(std::string_view question) const {
    constexpr std::string_view kHexDigits = "0123456789abcdefABCDEF";
    const std::size_t plus = question.find('+');
    const std::size_t digit = question.empty() ? 0 : kHexDigits.find(question.front());
    if (digit < 10 || (digit != std::string_view::npos && plus == std::string_view::npos)) {
      const std::size_t prefix = question.starts_with("0x") || question.starts_with("0X") ? 2 : 0;
      return parse_hex(question.substr(0, question.find_first_not_of(kHexDigits, prefix)).substr(prefix));
    }
    if (question.starts_with(',')) return std::nullopt;  // perf sends this after every address
    const std::string_view name = question.substr(0, question.find_first_of(" +"));
    const std::string_view offset = plus == std::string_view::npos ? "0" : trimmed(question.substr(plus + 1));
    const auto distance = offset.starts_with("0x") ? parse_hex(offset) : parse_decimal(offset);
    for (const ElfFile* file : {image_->binary(), image_->debug_file()}) {
      if (const auto start = file == nullptr ? std::nullopt : find_elf_symbol(*file, name))
        return start->value + distance.value_or(0) - (section_ == nullptr ? 0 : section_->address.value);
    }
    return std::nullopt;
  }

  /// As in binutils, what is no address gets the answer of an unknown one. Programs use that to find an answer's end.
  [[nodiscard]] std::string answer_for(Symbolizer& symbolizer, std::optional<std::uint64_t> address) const {
    const ElfAddress origin = section_ == nullptr ? ElfAddress() : section_->address;
    const Resolution resolution = address && (section_ == nullptr || *address < section_->size)
                                      ? symbolizer.resolve(*image_, origin + *address)
                                      : Resolution{.frames = {SourceFrame()}};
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

  std::string path_ = "a.out";
  std::string section_name_;
  std::vector<std::string> addresses_;
  bool shows_addresses_ = false;
  bool shows_functions_ = false;
  bool shows_inlines_ = false;
  bool demangles_ = false;
  bool shows_base_names_ = false;
  bool is_pretty_ = false;
  std::optional<CodeKnowledge> code_;
  const Image* image_ = nullptr;
  const Section* section_ = nullptr;
};

}  // namespace

std::unique_ptr<Command> make_addr2line_command() { return std::make_unique<Addr2lineCommand>(); }

}  // namespace perfsym::core
