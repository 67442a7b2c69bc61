#include "cli/command.h"
#include "diagnosis/explain.h"
#include "diagnosis/maps.h"

namespace perfsym::core {
namespace {

/// For the commands that take mappings from a recording or from text.
class AddressSpaceCommand : public Command {
 protected:
  void declare_query(CommandLine& line, std::string_view usual_time) {
    line.option("--text", "FILE", "Take events from perf's text or /proc/PID/maps; - is standard input", text_path_);
    input_.declare_pids(line);
    line.option("--time", "SECONDS", fmt::format("At this time (default: {})", usual_time),
                [this](const std::string& text) {
                  // `script` cuts times to microseconds, so a time given that way means the whole microsecond.
                  const bool is_rounded = text.find('.') + 7 == text.size();
                  query_.time = saturating_add(time_from(text), is_rounded ? 999 : 0);
                });
    declare_format(line, query_.is_json);
    input_.declare_input(line);
    input_.declare_search(line);
  }

  MapSource& open_source(const OutputKind& kind = {}) {
    for (const std::int32_t pid : input_.session.samples.filter.pids.values()) query_.pids.insert(pid);
    open_output({text_path_.empty() ? input_.session.input : text_path_}, kind);
    if (text_path_.empty()) {
      Session& session = analysis_.emplace(input_).session();
      source_ = MapSource::of_recording(session.recording(), session.machines(), session.code());
    } else {
      source_ = MapSource::of_text(text_path_, input_.session.search, query_.pids.empty() ? 0 : *query_.pids.begin());
    }
    return *source_;
  }

  int finish() {
    if (analysis_) {
      analysis_->finish(*output_, false);
      return 0;
    }
    output_->commit();
    const std::vector<std::string> warnings = source_->code().diagnostics.warnings();
    // Pasted text mostly comes from another machine, so missing files are no news.
    std::vector<std::string> own;
    std::ranges::copy_if(warnings, std::back_inserter(own),
                         [&](const std::string& warning) { return warning.starts_with(source_->name() + ":"); });
    for (const std::string& warning : own) print_warnings({warning});
    return input_.is_strict && !own.empty() ? 1 : 0;
  }

  MapQuery query_;
  std::string text_path_;
  std::unique_ptr<MapSource> source_;
};

class MapsCommand : public AddressSpaceCommand {
 public:
  void declare(CommandLine& line) override {
    line.examples = {"perfsym maps --pid 1234", "perfsym maps --history --text mail.txt", "perfsym maps -o maps.html"};
    line.flag("--history", "Show each event, and what it cut or replaced", shows_history_);
    declare_output(line, "Write to this file; .html draws the history");
    declare_query(line, "the end");
  }

  int run(const std::vector<std::string>& /*arguments*/) override {
    MapSource& source = open_source({".html"});
    const auto write_text = shows_history_ ? write_map_history : write_maps;
    (output_path_.ends_with(".html") ? write_map_page : write_text)(source, query_, *output_);
    return finish();
  }

 private:
  bool shows_history_ = false;
};

class ExplainCommand : public AddressSpaceCommand {
 public:
  void declare(CommandLine& line) override {
    line.examples = {"perfsym explain 0x555555555a40", "perfsym explain 7fd0aebfc123 --pid 1234 --time 668.184339",
                     "perfsym explain --sample 17"};
    line.option("ADDRESS", "ADDRESS", "A run-time address, in hexadecimal", [this](const std::string& text) {
      address_ = parse_hex(text);
      if (!address_) throw Error(fmt::format("'{}' is not a hexadecimal number", text));
    });
    line.option("--sample", "N", "Walk the stack of the Nth sample, counted from 1",
                [this](const std::string& text) { sample_ = number_in(text, 1, INT64_MAX); });
    declare_output(line);
    declare_query(line, "all times");
    input_.declare_stacks(line);
  }

  int run(const std::vector<std::string>& /*arguments*/) override {
    if (address_.has_value() == (sample_ != 0)) throw UsageError("give either an ADDRESS or --sample N");
    if (sample_ != 0 && (!text_path_.empty() || query_.time))
      throw UsageError("--sample goes with neither --text nor --time");
    if (address_) {
      MapSource& source = open_source();
      output_->write(explain_address(source, {*address_}, query_));
    } else {
      OutputFile& file = open_output(input_.recordings(), kPrivateText);
      file.write(explain_sample(analysis_.emplace(input_).session().workload(), sample_, query_.is_json));
    }
    return finish();
  }

 private:
  std::optional<std::uint64_t> address_;
  std::uint64_t sample_ = 0;
};

}  // namespace

std::unique_ptr<Command> make_maps_command() { return std::make_unique<MapsCommand>(); }
std::unique_ptr<Command> make_explain_command() { return std::make_unique<ExplainCommand>(); }

}  // namespace perfsym::core
