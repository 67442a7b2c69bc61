#include "image/jit/perf_map.h"

#include <fmt/format.h>

#include "base/limits.h"
#include "base/text.h"

namespace perfsym::core {

PerfMap PerfMap::parse(std::string_view text) {
  PerfMap map;
  std::vector<Symbol> symbols;
  text = without_byte_order_mark(text);
  while (!text.empty()) {
    std::string_view line = trimmed(take_line(text));
    if (line.empty()) continue;
    const auto start = parse_hex(take_word(line));
    const auto size = parse_hex(take_word(line));
    const std::string_view name = trimmed(line).substr(0, limits::kNameLength);
    if (start && size && !name.empty()) {
      symbols.push_back({name, {*start}, *size});
    } else if (!text.empty() || symbols.empty()) {  // a runtime that is killed leaves half a line
      ++map.unreadable_lines;
    }
  }
  map.symbols = SymbolTable(std::move(symbols), SymbolTable::Overlap::last_given);
  map.reuses_addresses = std::ranges::any_of(map.symbols.all(), [&](const Symbol& symbol) {
    const Symbol* winner = symbol.size == 0 ? nullptr : map.symbols.find(symbol.start);
    return winner != nullptr && winner->name != symbol.name;
  });
  return map;
}

const Search& PerfMapImage::find_map() const {
  const SearchOptions& options = finder_.options();
  const std::string path(name());
  FileFinder::Wish wish{.request = {FileRole::perf_map, path, ""}, .wanted_for = name()};
  if (!options.perf_map_folder.empty())
    wish.candidates.emplace_back(fmt::format("{}/{}", options.perf_map_folder, base_name(path)));
  if (files_.is_guest()) {
    wish.request.identity = FileIdentity{.system = files_}.distinction();
    if (!files_.guest_root.empty()) wish.candidates.emplace_back(files_.guest_root + path);
    return finder_.find(wish);
  }
  if (!options.symfs.empty()) wish.candidates.emplace_back(options.symfs + path);
  if (system_.still_runs(pid_))
    wish.candidates.emplace_back(fmt::format("/proc/{}/root/tmp/perf-{}.map", pid_, pid_in_own_namespace(pid_)));
  const std::size_t chosen = wish.candidates.size();
  wish.candidates.emplace_back(path);
  wish.judge = [&](const FoundFile& file, const ElfFile* /*elf*/, Attempt& attempt) {
    if (std::ranges::find(wish.candidates, file.path, &Candidate::path) !=
        wish.candidates.begin() + static_cast<std::ptrdiff_t>(chosen))
      return;
    if (system_.is_other_machine()) {
      attempt = {attempt.path, Reason::no_jit_symbols, "the recording is from another machine"};
    } else if (system_.is_pid_reused(pid_) && file.stamp && file.stamp->modified > system_.finished) {
      attempt = {attempt.path, Reason::no_jit_symbols, "a later process has this pid"};
    }
  };
  return finder_.find(wish);
}

PerfMap PerfMapImage::read_map() const {
  const Search& search = find_map();
  if (search.reason() == Reason::no_jit_symbols) {
    finder_.diagnostics().warn(fmt::format("{}: not used: {}; if it is the right one, give --perf-map-dir /tmp", name(),
                                           search.main_refusal()->detail));
  }
  if (!search.found.content) return {};
  PerfMap map = PerfMap::parse(as_text(search.found.content->bytes()));
  if (map.unreadable_lines > 0) {
    finder_.diagnostics().warn(fmt::format("{}: skipped {} not of the form START SIZE NAME", search.found.path,
                                           counted(map.unreadable_lines, "line")));
  }
  if (map.reuses_addresses) {
    finder_.diagnostics().warn(
        search.found.path +
        ": some addresses were used again, and the map has no times; the later name is shown (a jitdump is exact)");
  }
  return map;
}

}  // namespace perfsym::core
