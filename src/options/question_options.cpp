#include "base/text.h"
#include "options/request.h"

namespace perfsym::core {
namespace {

void declare_sums(CommandLine& line, Question& question) {
  const auto set_shape = [&](Question::Shape shape, const std::string& subject) {
    if (question.shape != Question::Shape::ranking) throw Error("give only one of --tree, --callers and --callees");
    question.shape = shape;
    question.subject = subject;
  };
  line.option("-s,--sort", SortKeys::kNames,
              "What a row is; several between commas, with time:100ms and field:NAME (default: function)",
              [&](const std::string& list) { question.keys = SortKeys::parse(list); });
  line.flag("--tree", "Show the calls from the outermost functions down",
            [=](bool is_on) { set_shape(is_on ? Question::Shape::tree : Question::Shape::ranking, ""); });
  line.option("--callers", "FUNCTION", "Show who calls this function",
              [=](const std::string& name) { set_shape(Question::Shape::callers, name); });
  line.option("--callees", "FUNCTION", "Show what this function calls",
              [=](const std::string& name) { set_shape(Question::Shape::callees, name); });
  line.number("--depth", "Follow calls this far; 0 for no limit (default: 1; with --tree, 0)", question.depth);
  line.option("--min-percent", "PERCENT", "Leave out rows with a smaller share (default: 0.5 in trees)",
              [&](const std::string& text) { question.least_percent = percent_from(text); });
}

}  // namespace

void Request::declare_weight(CommandLine& line) {
  line.choice("--weight", "samples|period", "Count samples, or add up their periods (default)",
              [this](const std::string& word) {
                exported.weight = question.weight = word == "samples" ? Weight::samples : Weight::period;
              });
}

void Request::declare_source(CommandLine& line) {
  line.flag("--source", "Show the text of source lines", question.shows_source);
  line.flag("--no-source", "Show only their positions", question.shows_source, false);
  declare_source_map(line);
}

void Request::declare_question(CommandLine& line, Question::Kind kind) {
  using enum Question::Kind;
  if (kind == sums) declare_sums(line, question);
  if (kind == diff) {
    line.option("--before", "FILE", "Several runs of the earlier kind", earlier).takes_many = true;
    line.choice("-s,--sort", "function|line", "What is compared (default: function)",
                [this](const std::string& key) { question.keys = SortKeys::parse(key); });
    line.option("--per", "BEFORE,AFTER",
                "Compare the cost of one request or the like, given how many a run of each side has served",
                [this](const std::string& text) {
                  const std::vector<std::string_view> counts = split(text, ',');
                  if (counts.size() > 2) throw Error("give one number for each side");
                  question.work = {static_cast<double>(number_in(counts.front(), 1, INT64_MAX)),
                                   static_cast<double>(number_in(counts.back(), 1, INT64_MAX))};
                });
    line.flag("--normalize", "Compare shares of each run, and not amounts", question.normalizes);
    line.option("--fail-over", "PERCENT",
                "Exit with 3 if the total or a function surely grew by more of the total before",
                [this](const std::string& text) { question.most_growth = percent_from(text, 100'000); });
  }
  if (is_one_of(kind, sums, diff)) {
    line.choice("--order", "self|total", "What ranks the rows (default: self)",
                [this](const std::string& word) { question.goes_by_total = word == "total"; });
    declare_weight(line);
  }
  if (is_one_of(kind, waits, latency))
    line.number("--slowest", fmt::format("Show so many of a row's longest cases (default: {})", kind == waits ? 1 : 3),
                question.slowest, 1000);
  if (is_one_of(kind, sums, diff, waits, latency))
    line.number("-n,--top", "Only the first N rows (default: 40 on a terminal); 0 for all", question.most_rows);
  if (kind != annotate) return;
  CommandLine::Option& subject = line.option("SYMBOL", "SYMBOL", "A function or a source file", question.subject);
  subject.is_required = true;
  subject.alias = "subject";
  declare_source(line);
}

void Request::declare_export(CommandLine& line) {
  declare_weight(line);
  line.flag("--mark-cut", "In folded output, put cut stacks under one root", exported.marks_cut);
  line.option("--binary", "FILE", "For autofdo and bolt: the program or library to describe", exported.binary);
  line.flag("--file-offsets", "For autofdo: addresses as offsets in the file (default)",
            [this](bool is_on) { exported.has_file_offsets = is_on; });
  line.flag("--segment-offsets", "For autofdo: addresses from the first segment, for create_llvm_prof 0.19",
            [this](bool is_on) { exported.has_file_offsets = !is_on; });
}

}  // namespace perfsym::core
