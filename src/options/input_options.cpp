#include <fmt/format.h>
#include <glob.h>

#include "base/text.h"
#include "files/cache.h"
#include "options/request.h"

namespace perfsym::core {
namespace {

/// Splits at the commas outside brackets, as in `map<int, long>`, unless the brackets do not pair up. `\,` is a comma.
std::vector<std::string> split_names(std::string_view list, bool heeds_brackets = true) {
  std::vector<std::string> items{""};
  int depth = 0;
  bool is_in_operator = false;
  for (const char letter : list) {
    std::string& item = items.back();
    is_in_operator = item.ends_with("operator") ||
                     (is_in_operator && (item.ends_with('<') || item.ends_with('>') || item.ends_with('=')));
    if (heeds_brackets && !(is_in_operator && (letter == '<' || letter == '>')) &&
        !(letter == '>' && item.ends_with('-')))
      depth += static_cast<int>(std::ranges::count("<([{", letter) - std::ranges::count(">)]}", letter));
    if (letter == ',' && item.ends_with('\\')) {
      item.back() = ',';
    } else if (letter == ',' && depth == 0) {
      items.emplace_back();
    } else {
      item += letter;
    }
  }
  return depth == 0 ? items : split_names(list, false);
}

/// The items of a comma-separated list. As in perf, file://PATH stands for the lines of that file.
std::vector<std::string> list_items(std::string_view list) {
  constexpr std::string_view kFilePrefix = "file://";
  std::vector<std::string> items;
  for (const std::string& typed : split_names(list)) {
    const std::string_view item = trimmed(typed);
    if (!item.starts_with(kFilePrefix)) {
      items.emplace_back(item);
      continue;
    }
    const std::string text =
        InputStream(File::open(std::string(item.substr(kFilePrefix.size())))).read_all(limits::kSourceFile);
    for (std::string_view rest = without_byte_order_mark(text); !rest.empty();)
      items.emplace_back(trimmed(take_line(rest)));
  }
  std::erase(items, "");
  if (items.empty()) throw Error("the list is empty");
  return items;
}

CommandLine::Setter adds_names(SampleFilter::Names& names) {
  return [&names](const std::string& list) {
    for (std::string& item : list_items(list)) names.insert(std::move(item));
  };
}

CommandLine::Setter adds_ids(Choices<std::int32_t>& ids) {
  return [&ids](const std::string& list) {
    for (const std::string& item : list_items(list))
      ids.insert(item == "-1" ? -1 : static_cast<std::int32_t>(number_in(item, 0, INT32_MAX)));
  };
}

CommandLine::Setter sets_folder(std::function<void(const std::string&)> set) {
  return [set = std::move(set)](const std::string& path) {
    if (!is_directory(path)) throw Error(path + " is not a folder");
    set(path);
  };
}

double share_from(std::string_view text) {
  if (!text.ends_with('%')) throw Error(fmt::format("'{}' is not a percentage", text));
  return percent_from(text) / 100;
}

CommandLine::Setter adds_pattern(std::vector<std::string>& patterns) {
  return [&patterns](const std::string& pattern) {
    if (pattern.empty()) throw Error("the pattern is empty");
    check_pattern(pattern);
    patterns.push_back(pattern);
  };
}

/// Spaces separate ranges, but may also stand around the comma of one.
std::string take_time_range(std::string_view& text) {
  std::string range(take_word(text));
  for (std::string_view rest = text;; text = rest) {
    const std::string_view next = take_word(rest);
    const bool goes_on = range.find(',') == std::string::npos
                             ? next.starts_with(',')
                             : range.ends_with(',') && !next.empty() && next.find(',') == std::string_view::npos;
    if (!goes_on) return range;
    range += next;
  }
}

}  // namespace

Request::Request() {
  session.search.access = FileAccess::map;
  session.search.cache_folder = usual_cache_folder();
}

void Request::add_recordings(const std::string& pattern) {
  if (pattern.empty()) throw Error("the value is empty");
  glob_t matches{};
  const std::unique_ptr<glob_t, void (*)(glob_t*)> owner(&matches, globfree);
  // NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread runs yet
  if (pattern == "-" || file_exists(pattern) || glob(pattern.c_str(), 0, nullptr, &matches) != 0)
    recordings_.push_back(pattern);
  for (const std::string_view path : std::span(matches.gl_pathv, matches.gl_pathc)) {
    if (!path.ends_with(jit_folder_of(""))) recordings_.emplace_back(path);
  }
  if (recordings_.empty()) throw Error(pattern + " matches no recording");
  session.input = recordings_.front();
}

void Request::declare_input(CommandLine& line, Inputs inputs) {
  line.start_group("Input");
  if (inputs != Inputs::none) {
    const auto add = [this, inputs](const std::string& pattern) {
      add_recordings(pattern);
      if (inputs == Inputs::one && recordings_.size() > 1) throw Error("this command takes one recording");
    };
    line.option("-i,--input", "FILE",
                inputs == Inputs::one
                    ? "A recording or an archive; - is standard input (default: perf.data)"
                    : "A recording, an archive or a pattern; may be repeated; - is standard input (default: perf.data)",
                add)
        .takes_many = inputs == Inputs::listed;
  }
  line.option("-j,--jobs", "N", "The most threads to use (default: by the CPUs and the size of the recording)",
              [this](const std::string& text) { session.jobs = static_cast<unsigned>(number_in(text, 1, 1024)); });
  line.flag("--strict", "Fail if the input is truncated or has unreadable parts", is_strict);
  line.flag("-f,--force", "Accepted as in perf; a file's owner is never checked", [](bool /*is_on*/) {});
}

void Request::declare_search(CommandLine& line) {
  SearchOptions& search = session.search;
  line.start_group("Finding files");
  line.option("--symfs", "DIR", "Look for the recorded files under this folder",
              sets_folder([&](const std::string& path) { search.symfs = path; }));
  line.option("--buildid-dir", "DIR", "perf's build-id cache (default: ~/.debug)", search.build_id_folder);
  line.option("--debug-dir", "DIR", "A further folder of debug files; may be repeated",
              sets_folder([&](const std::string& path) { search.debug_folders.push_back(path); }))
      .alias = "debug_dirs";
  line.flag("--no-debuginfod", "Do not ask the servers in DEBUGINFOD_URLS", search.use_debuginfod, false);
  line.flag("--no-cache", "Do not keep or use binaries and inflated debug information in ~/.cache/perfsym",
            [this](bool is_on) { session.search.cache_folder = is_on ? "" : usual_cache_folder(); });
  line.option("--perf-map-dir", "DIR", "Where perf-PID.map and jit-PID.dump files are",
              sets_folder([&](const std::string& path) { search.perf_map_folder = path; }));
  line.option("--kallsyms", "FILE", "A copy of the recorded machine's /proc/kallsyms", search.host.kallsyms);
  line.option("-k,--vmlinux", "FILE", "The recorded kernel", search.host.vmlinux);
  line.option("--guestkallsyms", "FILE", "A copy of a guest's /proc/kallsyms", search.guest.kallsyms);
  line.option("--guestmodules", "FILE", "A copy of a guest's /proc/modules", search.guest.modules);
  line.option("--guestvmlinux", "FILE", "A guest's kernel", search.guest.vmlinux);
  line.option("--guestmount", "DIR", "A folder with each guest's root, named by the guest's pid",
              sets_folder([&](const std::string& path) { search.guest_mount = path; }));
}

void Request::declare_inference(CommandLine& line, const std::string& name, std::string_view help, bool& is_on) {
  const auto sets = [this, name, &is_on](bool value) {
    return [this, name, &is_on, value](bool is_given) {
      is_on = is_given == value;
      chosen_inferences_.insert(name);
    };
  };
  line.flag("--" + name, fmt::format("{} (default for pictures and tables)", help), sets(true));
  line.flag("--no-" + name, "Do not", sets(false));
}

void Request::infer_by_default() {
  for (const auto& [name, is_on] : {std::pair("stitch", &session.stacks.stitches),
                                    {"tail-calls", &session.stacks.adds_tail_calls},
                                    {"split-unknown", &session.symbols.splits_unknown},
                                    {"merge-clones", &session.symbols.merges_clones}})
    *is_on |= !chosen_inferences_.contains(name);
  question.edits.hides_scheduler = session.samples.timing != Timing::none && !shows_scheduler_;
}

void Request::charge_waits_to_askers() {
  question.edits.charges_askers = question.edits.hides_scheduler =
      session.samples.timing != Timing::none && !shows_scheduler_;
}

void Request::declare_stacks(CommandLine& line) {
  line.start_group("Stacks");
  line.flag("--inline", "Show inlined functions (default)", session.symbols.inlines).alias = "inlines";
  line.flag("--no-inline", "Show only real functions", session.symbols.inlines, false);
  const auto demangles = [this](bool is_on) {
    session.symbols.names = is_on ? NameStyle::short_form : NameStyle::as_stored;
  };
  line.flag("--demangle", "Demangle names (default)", demangles);
  line.flag("--no-demangle", "Show names as they are stored", [demangles](bool is_on) { demangles(!is_on); });
  line.option("--max-stack", "N", "Stop each stack after N frames", [this](const std::string& text) {
    session.stacks.max_frames = std::min<std::size_t>(number_in(text, 1, INT32_MAX), limits::kStackDepth);
  });
  line.flag("--show-interpreter", "Keep an interpreter's own loop and calls beside the frames that it runs",
            session.stacks.shows_interpreter);
  declare_inference(line, "stitch", "Continue cut stacks from other samples of their thread", session.stacks.stitches);
  declare_inference(line, "tail-calls", "Put back functions that have jumped away", session.stacks.adds_tail_calls);
  declare_inference(line, "split-unknown", "Tell unnamed functions apart by their unwind tables",
                    session.symbols.splits_unknown);
  declare_inference(line, "merge-clones", "Count clones, cold parts and JIT tiers as their function",
                    session.symbols.merges_clones);
  line.option(
          "--itrace", "SPEC", "Samples to make from a trace: b (branches), iNi (every N instructions), g (stacks)",
          [this](const std::string& text) { session.samples.trace = TraceSampling::parse(text.empty() ? "b" : text); })
      .may_have_value = true;
  line.flag("--no-itrace", "Do not decode a trace", [this](bool /*is_on*/) { session.samples.trace = {}; });
  const auto times = [&timing = session.samples.timing](Timing kind) {
    return [&timing, kind](bool is_on) { timing = is_on ? kind : timing == kind ? Timing::none : timing; };
  };
  line.flag("--wall", "Take all of each thread's time, by its state, in place of the samples", times(Timing::wall));
  line.flag("--off-cpu", "Take only the time that threads were switched out", times(Timing::off_cpu));
}

void Request::declare_pids(CommandLine& line) {
  line.option("--pid", "LIST", "Only these processes", adds_ids(session.samples.filter.pids));
}

void Request::declare_filters(CommandLine& line) {
  SampleFilter& filter = session.samples.filter;
  line.start_group("Filters");
  line.option("--event", "NAME", "Only this event, or these", [&](const std::string& names) {
    if (trimmed(names).empty()) throw Error("the value is empty");
    filter.event += (filter.event.empty() ? "" : ",") + names;
  });
  declare_pids(line);
  line.option("--tid", "LIST", "Only these threads", adds_ids(filter.tids));
  line.option("-c,--comms", "LIST", "Only threads of these names", adds_names(filter.comms));
  line.option("-C,--cpu", "LIST", "Only these CPUs, such as 0,2-3", [&](const std::string& list) {
    for (const std::string& item : list_items(list)) {
      const std::vector<std::string_view> ends = split(item, '-');
      if (ends.size() > 2) throw Error(fmt::format("'{}' is not a range", item));
      const std::uint64_t first = number_in(ends.front(), 0, INT32_MAX);
      filter.cpus.push_back({first, number_in(ends.back(), first, INT32_MAX)});
    }
  });
  line.option("--state", kThreadStateNames, "With --wall or --off-cpu, only time in these states",
              [&](const std::string& list) {
                for (const std::string& item : list_items(list)) {
                  if (std::ranges::count(split(kThreadStateNames, '|'), item) == 0)
                    throw Error(fmt::format("'{}' is not one of {}", item, kThreadStateNames));
                  filter.states.insert(value_named<ThreadState>(item).value_or(ThreadState::none));
                }
              });
  line.option("--dsos", "LIST", "Only samples in these binaries", adds_names(filter.dsos));
  line.option("-S,--symbols", "LIST", "Only samples in these functions", adds_names(filter.symbols));
  line.option("--time", "START,END",
              "Only these times, in seconds, with + from the start; or shares such as 0%-10% or 10%/2",
              [this](const std::string& text) { add_times(text); });
}

void Request::add_times(const std::string& text) {
  if (text.find('%') != std::string::npos) {
    auto& time_shares = session.samples.filter.time_shares;
    for (const std::string& item : list_items(text)) {
      const std::vector<std::string_view> slice = split(item, '/');
      const std::vector<std::string_view> ends = split(item, '-');
      if (ends.size() == 2) {
        time_shares.emplace_back(share_from(ends.front()), share_from(ends.back()));
      } else {
        const auto number = static_cast<double>(slice.size() == 2 ? number_in(slice.back(), 1, INT32_MAX) : 1);
        const double size = share_from(slice.size() == 2 ? slice.front() : item);
        time_shares.emplace_back((number - 1) * size, number * size);
      }
      if (time_shares.back().first > time_shares.back().second || time_shares.back().second > 1.000001)
        throw Error(fmt::format("'{}' is not a part of the recording", item));
    }
    return;
  }
  for (std::string_view rest = text; !trimmed(rest).empty();) {
    const std::string range = take_time_range(rest);
    const std::vector<std::string_view> ends = split(range, ',');
    if (ends.size() > 2 || (ends.size() == 1 && range != trimmed(text)))
      throw Error("give START,END; several such ranges are separated by spaces");
    const auto time_or = [](std::string_view word, std::uint64_t otherwise) -> SampleFilter::Time {
      return {word.empty() ? otherwise : time_from(word.substr(word.starts_with('+') ? 1 : 0)), word.starts_with('+')};
    };
    const SampleFilter::Time first = time_or(ends.front(), 0);
    const SampleFilter::Time last = time_or(ends.size() == 1 ? "" : ends.back(), UINT64_MAX);
    if (first.is_relative == last.is_relative && first.nanoseconds > last.nanoseconds)
      throw Error("the end lies before the start");
    session.samples.filter.time_ranges.emplace_back(first, last);
  }
}

void Request::declare_query(CommandLine& line, Inputs inputs) {
  declare(line, inputs);
  line.start_group("Transforms");
  line.option("--focus", "REGEX", "Only stacks with such a function, source file or binary",
              adds_pattern(question.edits.focus));
  line.option("--ignore", "REGEX", "Only stacks without one", adds_pattern(question.edits.ignore));
  line.option("--hide", "REGEX", "Leave out such frames; their cost goes to their callers",
              adds_pattern(question.edits.hide));
  line.option("--show-from", "REGEX", "Start each stack at its outermost such frame",
              adds_pattern(question.edits.show_from));
  line.option("--hide-binary", "REGEX", "Leave out the frames of such binaries",
              adds_pattern(question.edits.hide_binary));
  line.flag("--hide-runtime", "Leave out standard libraries, async runtimes, interpreter loops and the scheduler",
            question.edits.hides_runtime);
  line.flag("--show-scheduler", "Keep the whole stack of a wait, which tables and pictures do not", shows_scheduler_);
  line.flag("--fold-recursion", "Show a cycle of calls once, however often it repeats", question.edits.folds_recursion);
  line.option("--mine", "PATH", "Charge all cost to the innermost frame whose source or binary lies there",
              question.edits.mine);
}

void Request::declare_source_map(CommandLine& line) {
  line.option("--source-map", "OLD=NEW", "Source files that were under OLD are under NEW; may be repeated",
              [this](const std::string& text) {
                const std::size_t sign = text.find('=');
                if (sign == std::string::npos) throw Error("give OLD=NEW");
                session.symbols.source_map.emplace_back(text.substr(0, sign), text.substr(sign + 1));
              });
}

void Request::declare(CommandLine& line, Inputs inputs) {
  declare_input(line, inputs);
  declare_search(line);
  declare_stacks(line);
  declare_filters(line);
}

}  // namespace perfsym::core
