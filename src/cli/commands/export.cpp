#include <fmt/format.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/commands/weight_option.h"
#include "output/folded.h"
#include "output/jsonl.h"
#include "output/viewers/firefox.h"
#include "output/viewers/gzip.h"
#include "output/viewers/pprof.h"

namespace perfsym::core {
namespace {

class ExportCommand : public Command {
 public:
  void declare(CommandLine& line) override {
    line.examples = {"perfsym export --format folded | flamegraph.pl > graph.svg",
                     "perfsym export --format jsonl | jq .end", "perfsym export --format pprof -o cpu.pb.gz",
                     "perfsym export --format firefox -o profile.json.gz"};
    line.choice("--format", "folded|jsonl|pprof|firefox", "What to write (default: folded)",
                [this](std::size_t index) { format_ = static_cast<Format>(index); });
    declare_output(line);
    weight_.declare(line);
    line.flag("--mark-cut", "In folded output, put cut stacks under one root", marks_cut_);
    input_.declare_query(line, InputOptions::Inputs::listed);
  }

  int run(const std::vector<std::string>& /*arguments*/) override {
    if (weight_.is_given() && format_ != Format::folded) throw UsageError("--weight is only for --format folded");
    if (marks_cut_ && format_ != Format::folded) throw UsageError("--mark-cut is only for --format folded");
    if (format_ == Format::pprof && output_path_ == "-" && isatty(STDOUT_FILENO) != 0)
      throw UsageError("pprof's format is binary; give -o FILE");
    input_.session.symbols.lines = format_ != Format::folded;
    OutputFile& output = open_output(input_.recordings());
    Analysis& analysis = analysis_.emplace(input_, format_ == Format::jsonl && output_path_ == "-");
    if (format_ == Format::folded) {
      const Profile profile = analysis.aggregate();
      CallTree& tree = tree_.emplace(marks_cut_ ? CallTree::Style::names_and_cuts : CallTree::Style::names_only);
      tree.add(profile, &analysis.choose_event(profile), weight_.value(input_.session));
      tree.sort();
      write_folded(tree, output);
    } else if (format_ == Format::jsonl) {
      do {
        JsonlSink sink(analysis.session().recording(), analysis.session().code(), input_.edits, output);
        analysis.run(sink);
      } while (analysis.collection().advance());
    } else if (format_ == Format::pprof) {
      analysis.collection().observe_changes([this](const Change& change) { note_first_mapping(change, mappings_); });
      Profile profile = analysis.aggregate(Aggregator::Detail::threads);
      if (profile.events().size() > kMostPprofEvents) {
        analysis.session().code().diagnostics.warn(
            fmt::format("{}: only the first {} events are exported; --event NAME chooses another", profile.name(),
                        kMostPprofEvents));
      }
      output.write(pprof_profile(std::move(profile), mappings_));
    } else {
      const std::string json = firefox_profile(analysis.aggregate(Aggregator::Detail::samples));
      output.write(output_path_.ends_with(".gz") ? std::string_view(gzipped(json)) : json);
    }
    analysis.finish(output);
    return 0;
  }

 private:
  enum class Format : std::uint8_t { folded, jsonl, pprof, firefox };

  InputOptions input_;
  Format format_ = Format::folded;
  StackWeightOption weight_;
  FirstMappings mappings_;
  bool marks_cut_ = false;
  std::optional<CallTree> tree_;
};

}  // namespace

std::unique_ptr<Command> make_export_command() { return std::make_unique<ExportCommand>(); }

}  // namespace perfsym::core
