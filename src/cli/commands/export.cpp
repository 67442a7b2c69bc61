#include <fmt/format.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/commands/weight_option.h"
#include "output/feedback.h"
#include "output/folded.h"
#include "output/jsonl.h"
#include "output/viewers/firefox.h"
#include "output/viewers/gzip.h"
#include "output/viewers/pprof.h"
#include "tables/profile_tables.h"
#include "tables/sqlite.h"

namespace perfsym::core {
namespace {

class ExportCommand : public Command {
 public:
  void declare(CommandLine& line) override {
    line.examples = {"perfsym export --format folded | flamegraph.pl > graph.svg",
                     "perfsym export --format jsonl | jq .end",
                     "perfsym export --format pprof -o cpu.pb.gz",
                     "perfsym export --format firefox -o profile.json.gz",
                     "perfsym export --format sqlite -o profile.db",
                     "perfsym export --format bolt --binary ./myapp -o myapp.pa"};
    line.choice("--format", "folded|jsonl|pprof|firefox|sqlite|autofdo|bolt",
                "What to write (default: as the output's name ends, or else folded)",
                [this](std::size_t index) { format_ = static_cast<Format>(index); });
    line.default_by_ending("--format", output_path_.path,
                           {{".jsonl", "jsonl"},
                            {".pb.gz", "pprof"},
                            {".pprof", "pprof"},
                            {".json", "firefox"},
                            {".json.gz", "firefox"},
                            {".db", "sqlite"},
                            {".sqlite", "sqlite"}});
    declare_output(line);
    declare_weight(line, weight_);
    line.flag("--mark-cut", "In folded output, put cut stacks under one root", marks_cut_);
    line.option("--binary", "FILE", "For autofdo and bolt: the program or library to describe", binary_);
    line.option("--file-offsets", "", "For autofdo: addresses as offsets in the file (default)",
                [this](const std::string& /*nothing*/) { has_file_offsets_ = true; });
    line.option("--segment-offsets", "", "For autofdo: addresses from the first segment, for create_llvm_prof 0.19",
                [this](const std::string& /*nothing*/) { has_file_offsets_ = false; });
    input_.declare_query(line, InputOptions::Inputs::listed);
  }

  int run(const std::vector<std::string>& /*arguments*/) override {
    if (weight_ && format_ != Format::folded) throw UsageError("--weight is only for --format folded");
    if (marks_cut_ && format_ != Format::folded) throw UsageError("--mark-cut is only for --format folded");
    if ((format_ == Format::pprof || format_ == Format::sqlite) && output_path_.is_standard_output() &&
        isatty(STDOUT_FILENO) != 0)
      throw UsageError("that format is binary; give -o FILE");
    if (has_file_offsets_ && format_ != Format::autofdo)
      throw UsageError("--file-offsets and --segment-offsets are only for --format autofdo");
    const bool is_feedback = is_one_of(format_, Format::autofdo, Format::bolt);
    if (!binary_.empty() && !is_feedback) throw UsageError("--binary is only for --format autofdo and bolt");
    if (is_feedback && !input_.edits.empty())
      throw UsageError("transforms are of stacks, which that format does not have");
    std::vector<std::string> inputs = input_.recordings();
    if (file_exists(binary_)) {
      inputs.push_back(binary_);
      input_.session.search.binary_folders.emplace_back(folder_of(binary_));
    }
    if (format_ == Format::sqlite) require_sqlite();
    input_.session.symbols.lines = format_ != Format::folded && !is_feedback;
    OutputFile& output = open_output(inputs, kind_of_output());
    Analysis& analysis = analysis_.emplace(input_, format_ == Format::jsonl && output_path_.is_standard_output());
    if (format_ == Format::folded) {
      const Profile profile = analysis.aggregate();
      CallTree& tree = tree_.emplace(marks_cut_ ? CallTree::Style::names_and_cuts : CallTree::Style::names_only);
      tree.add(profile, &analysis.choose_event(profile), weight_.value_or(Weight::period));
      tree.sort();
      write_folded(tree, output);
    } else if (format_ == Format::jsonl) {
      FrameMatcher matcher(input_.edits);
      do {
        JsonlSink sink(analysis.session().recording(), analysis.session().code(), input_.edits, matcher, output);
        analysis.run(sink);
      } while (analysis.collection().advance());
      analysis.session().code().diagnostics.warn_all(matcher.unmatched());
    } else if (format_ == Format::pprof) {
      analysis.collection().observe_changes([this](const Change& change) { note_first_mapping(change, mappings_); });
      Profile profile = analysis.aggregate(Aggregator::Detail::threads);

      output.write(pprof_profile(std::move(profile), mappings_, analysis.session().jobs()));
    } else if (format_ == Format::sqlite) {
      write_sqlite(profile_tables(analysis.aggregate(Aggregator::Detail::samples), analysis.session().jobs()), output);
    } else if (is_feedback) {
      ExecutedCode code;
      do {
        code.add(analysis.session().workload(), format_ == Format::bolt);
      } while (analysis.collection().advance());
      try {
        const Image& binary = feedback_binary(code, binary_);
        output.write(format_ == Format::bolt ? bolt_text(code, binary)
                                             : autofdo_text(code, binary, has_file_offsets_.value_or(true)));
      } catch (const Error& error) {
        print_warnings(analysis.collection().warnings());
        throw Error(fmt::format("{}: {}", input_.recordings().front(), error.what()));
      }
    } else {
      const Profile profile = analysis.aggregate(Aggregator::Detail::samples);
      const bool is_packed = output_path_.ends_with(".gz");
      std::string whole;
      write_firefox_profile(profile, analysis.session().jobs(), [&](std::string_view piece) {
        if (is_packed)
          whole += piece;
        else
          output.write(piece);
      });
      if (is_packed) output.write(gzipped(whole));
    }
    analysis.finish(output);
    return 0;
  }

 private:
  enum class Format : std::uint8_t { folded, jsonl, pprof, firefox, sqlite, autofdo, bolt };

  [[nodiscard]] OutputKind kind_of_output() const {
    if (format_ == Format::pprof || format_ == Format::firefox) return {".gz"};
    // These hold payloads, words of the stack, or the recorded command line.
    return {format_ == Format::sqlite ? ".db .sqlite" : "", format_ == Format::sqlite || format_ == Format::jsonl};
  }

  InputOptions input_;
  Format format_ = Format::folded;
  std::optional<Weight> weight_;
  FirstMappings mappings_;
  std::string binary_;
  std::optional<bool> has_file_offsets_;
  bool marks_cut_ = false;
  std::optional<CallTree> tree_;
};

}  // namespace

std::unique_ptr<Command> make_export_command() { return std::make_unique<ExportCommand>(); }

}  // namespace perfsym::core
