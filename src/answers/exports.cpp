#include "answers/exports.h"

#include <unistd.h>

#include "answers/questions.h"
#include "base/gzip.h"
#include "output/folded.h"
#include "output/pages/flame_graph.h"
#include "output/pages/profile_page.h"
#include "output/tables/sqlite.h"
#include "output/viewers/firefox.h"
#include "output/viewers/pprof.h"
#include "query/ranking.h"
#include "streams/feedback.h"
#include "streams/jsonl.h"

namespace perfsym::core {
namespace {

std::string flame_graph(Collection& collection, const Request& request) {
  Profile& profile = collection.aggregate();
  collection.show_events(1);
  const EventId event = profile.chosen_events.front();
  const Weight weight = request.question.weight;
  std::string title = request.exported.title;
  if (title.empty())
    title = fmt::format("{}: {}", base_name(profile.name()), summary_of(Columns(profile, {event}).wholes.front()));
  if (request.exported.format == "html")
    return profile_page(profile, {title, {event}, weight, collection.shareable_warnings()}, collection.jobs()).html;
  CallTree tree(CallTree::Style::annotated);
  tree.add(profile, weight);
  tree.sort();
  return flame_graph_svg({tree, title, unit_of(profile.events[event], weight), profile.damage()});
}

std::string feedback_text(Collection& collection, const Request& request) {
  const ExportOptions& options = request.exported;
  ExecutedCode code;
  do {
    code.add(collection.session().workload(), options.format == "bolt");
  } while (collection.advance());
  try {
    const Image& binary = feedback_binary(code, options.binary);
    return options.format == "bolt" ? bolt_text(code, binary)
                                    : autofdo_text(code, binary, options.has_file_offsets.value_or(true));
  } catch (const Error& error) {
    const std::vector<std::string> warnings = collection.warnings();
    throw Error(fmt::format("{}: {}{}{}", request.recordings().front(), error.what(), warnings.empty() ? "" : "; ",
                            fmt::join(warnings, "; ")));
  }
}

}  // namespace

std::unique_ptr<OutputFile> prepare_export(Request& request, const OutputPath& path) {
  const ExportOptions& options = request.exported;
  const std::string& format = options.format;
  const bool is_picture = format == "html" || format == "svg";
  const bool is_feedback = format == "autofdo" || format == "bolt";
  if (options.weight && format != "folded" && !is_picture) throw UsageError("--weight is only for --format folded");
  if (options.marks_cut && format != "folded") throw UsageError("--mark-cut is only for --format folded");
  if (options.has_file_offsets && format != "autofdo")
    throw UsageError("--file-offsets and --segment-offsets are only for --format autofdo");
  if (!options.binary.empty() && !is_feedback) throw UsageError("--binary is only for --format autofdo and bolt");
  if (is_feedback && !request.question.edits.empty())
    throw UsageError("transforms are of stacks, which that format does not have");
  if ((format == "pprof" || format == "sqlite") && path.is_standard_output() && isatty(STDOUT_FILENO) != 0)
    throw UsageError("that format is binary; give -o FILE");
  std::vector<std::string> inputs = request.recordings();
  if (file_exists(options.binary)) {
    inputs.push_back(options.binary);
    request.session.search.binary_folders.emplace_back(folder_of(options.binary));
  }
  if (format == "sqlite") require_sqlite();
  if (is_picture) request.infer_by_default();
  request.session.symbols.lines &= format != "folded" && !is_feedback;
  if (is_picture) return path.open({".html .htm .svg"}, inputs);
  if (format == "pprof" || format == "firefox") return path.open({".gz"}, inputs);
  // These hold payloads, words of the stack, or the recorded command line.
  return path.open({format == "sqlite" ? ".db .sqlite" : "", format == "sqlite" || format == "jsonl"}, inputs);
}

void write_export(Collection& collection, const Request& request, const OutputPath& path, OutputFile& output) {
  const std::string& format = request.exported.format;
  if (format == "folded") {
    CallTree tree(request.exported.marks_cut ? CallTree::Style::names_and_cuts : CallTree::Style::names_only);
    tree.add(collection.aggregate(), request.question.weight);
    collection.show_events(1);
    tree.sort();
    write_folded(tree, output);
  } else if (format == "jsonl") {
    FrameMatcher matcher(collection.edits());
    do {
      JsonlSink sink(collection.session().recording(), collection.code(), collection.edits(), matcher, output);
      collection.run(sink);
    } while (collection.advance());
    collection.code().diagnostics.warn_all(matcher.unmatched());
  } else if (format == "pprof") {
    Profile& profile = collection.aggregate({.detail = {true, true}, .mappings = true});
    output.write(pprof_profile(profile, collection.jobs()));
  } else if (format == "sqlite") {
    write_sqlite(ask(collection, {Question::Kind::samples}).tables, true, output);
  } else if (format == "firefox") {
    const Profile& profile = collection.aggregate({kEachSample});
    const bool is_packed = path.ends_with(".gz");
    std::string whole;
    write_firefox_profile(profile, collection.jobs(), [&](std::string_view piece) {
      if (is_packed)
        whole += piece;
      else
        output.write(piece);
    });
    if (is_packed) output.write(gzipped(whole));
  } else {
    output.write(format == "html" || format == "svg" ? flame_graph(collection, request)
                                                     : feedback_text(collection, request));
  }
}

std::string differential_flame_graph(Collection& collection, const Question& question, const Answer& answer,
                                     bool is_page) {
  Profile& profile = collection.profile();
  const EventId event = profile.chosen_events.front();
  const Unit unit = unit_of(profile.events[event], question.weight);
  const Table::Row whole = answer.table("whole").rows().front();
  const std::array<std::size_t, 2> runs{question.earlier_runs, profile.recordings.size() - question.earlier_runs};
  const auto side = [&](std::size_t count, const Profile::Recording& alone, std::string_view column) {
    return fmt::format("{} ({})", count == 1 ? alone.name : counted(count, "run"), amount(whole.number(column), unit));
  };
  const std::string title = fmt::format("{} to {}, {}{}", side(runs[0], profile.recordings.front(), "total_before"),
                                        side(runs[1], profile.recordings.back(), "total_after"),
                                        profile.events[event].name, question.normalizes ? ", normalized" : "");
  const std::vector<std::string> warnings = collection.shareable_warnings();
  for (Profile::Root& root : profile.roots) root.recording = root.recording < runs[0] ? 0 : 1;
  profile.recordings = {{"before", profile.damage()}, {"after"}};
  if (is_page) {
    const std::vector sides{1 / static_cast<double>(runs[0]), 1 / static_cast<double>(runs[1])};
    return profile_page(profile, {title, {event}, question.weight, warnings, sides, question.normalizes},
                        collection.jobs())
        .html;
  }
  CallTree tree(CallTree::Style::compared);
  for (const unsigned number : {0U, 1U})
    tree.add(
        profile, [&](const Profile::Root& root) { return root.recording == number && root.event == event; },
        question.weight, number);
  if (runs[0] + runs[1] > 2 || question.normalizes)
    tree.scale_to({whole.real("total_before"), whole.real("total_after")});
  tree.sort();
  return flame_graph_svg({tree, title, unit, profile.damage(), true});
}

}  // namespace perfsym::core
