#include "api/library_options.h"

#include <fmt/format.h>

#include <map>

#include "base/text.h"
#include "options/input_options.h"

namespace perfsym::core {
namespace {

void set_timing(Timing& timing, Timing kind, bool is_on) {
  if (is_on || timing == kind) timing = is_on ? kind : Timing::none;
}

void set_as_command_does(LibraryOptions& options, std::string_view name, const std::string& value) {
  constexpr std::string_view kShared =
      "event pid tid comms cpu time dsos symbols state focus ignore hide show_from hide_binary mine itrace jobs";
  if (std::ranges::count(split(kShared, ' '), name) == 0)
    throw std::invalid_argument(fmt::format("there is no option {}", name));
  std::string flag = fmt::format("--{}", name);
  std::ranges::replace(flag, '_', '-');
  InputOptions input;
  input.session = options.session;
  input.edits = options.edits;
  CommandLine line("", "");
  input.declare_query(line, InputOptions::Inputs::none);
  for (const CommandLine::Option& option : line.options) {
    if (split(option.names, ',').back() == flag) option.set(value);
  }
  options.session = std::move(input.session);
  options.edits = std::move(input.edits);
}

}  // namespace

void LibraryOptions::set(std::string_view name, const std::string& value) try {
  SessionOptions& options = session;
  const auto refuse = [&](std::string_view cause) {
    return std::invalid_argument(fmt::format("option {}: '{}' {}", name, value, cause));
  };
  const auto flag = [&] { return value == "0" || value == "1" ? value == "1" : throw refuse("is neither 0 nor 1"); };
  const auto folder = [&] { return is_directory(value) ? value : throw refuse("is not a folder"); };
  const auto count = [&] {
    return parse_decimal(value).value_or(0) > 0 ? parse_decimal(value).value_or(0)
                                                : throw refuse("is not a positive number");
  };
  SearchOptions& search = options.search;
  const std::map<std::string_view, std::function<void()>> setters{
      {"symfs", [&] { search.symfs = folder(); }},
      {"buildid_dir", [&] { search.build_id_folder = value; }},
      {"debug_dir", [&] { search.debug_folders.push_back(folder()); }},
      {"perf_map_dir", [&] { search.perf_map_folder = folder(); }},
      {"kallsyms", [&] { search.host.kallsyms = value; }},
      {"vmlinux", [&] { search.host.vmlinux = value; }},
      {"inlines", [&] { options.symbols.inlines = flag(); }},
      {"lines", [&] { options.symbols.lines = flag(); }},
      {"demangle", [&] { options.symbols.names = flag() ? NameStyle::short_form : NameStyle::as_stored; }},
      {"debuginfod", [&] { search.use_debuginfod = flag(); }},
      {"mmap", [&] { search.access = flag() ? FileAccess::map : FileAccess::read; }},
      {"max_stack", [&] { options.stacks.max_frames = std::min<std::uint64_t>(count(), limits::kStackDepth); }},
      {"cache", [&] { options.symbols.cache_folder = flag() ? SectionCache::usual_folder() : ""; }},
      {"sort", [&] { keys = SortKeys::parse(value); }},
      {"strict", [&] { is_strict = flag(); }},
      {"hide_runtime", [&] { edits.hides_runtime = flag(); }},
      {"fold_recursion", [&] { edits.folds_recursion = flag(); }},
      {"stitch", [&] { options.stacks.stitches = flag(); }},
      {"tail_calls", [&] { options.stacks.adds_tail_calls = flag(); }},
      {"split_unknown", [&] { options.symbols.splits_unknown = flag(); }},
      {"merge_clones", [&] { options.symbols.merges_clones = flag(); }},
      {"wall", [&] { set_timing(options.samples.timing, Timing::wall, flag()); }},
      {"off_cpu", [&] { set_timing(options.samples.timing, Timing::off_cpu, flag()); }},
  };
  const auto setter = setters.find(name);
  setter == setters.end() ? set_as_command_does(*this, name, value) : setter->second();
} catch (const Error& error) {
  throw std::invalid_argument(fmt::format("option {}: {}", name, error.what()));
}

}  // namespace perfsym::core
