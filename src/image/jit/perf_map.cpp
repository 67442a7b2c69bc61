#include "image/jit/perf_map.h"

#include <fmt/format.h>

#include <filesystem>
#include <map>

#include "base/limits.h"
#include "base/text.h"

namespace perfsym::core {
namespace {

constexpr std::int32_t kHighestPid = 1000;

std::vector<Symbol> ranges_with_several_names(std::vector<Symbol> symbols) {
  std::ranges::sort(symbols, {}, &Symbol::start);
  std::vector<Symbol> ranges;
  std::string_view furthest_name;
  std::uint64_t furthest = 0;        // the highest end so far
  std::uint64_t furthest_other = 0;  // and the highest under another name
  for (const Symbol& symbol : symbols) {
    const std::uint64_t end = saturating_add(symbol.start.value, symbol.size);
    const std::uint64_t shared_end = std::min(end, symbol.name == furthest_name ? furthest_other : furthest);
    if (shared_end > symbol.start.value) ranges.push_back({{}, symbol.start, shared_end - symbol.start.value});
    if (symbol.name != furthest_name) furthest_other = std::max(furthest_other, std::min(end, furthest));
    if (end > furthest) std::tie(furthest, furthest_name) = std::tie(end, symbol.name);
  }
  return ranges;
}

/// The maps in a folder that may be of a container, where pids start anew.
std::map<std::uint64_t, std::string> maps_with_low_pids(const std::string& folder) {
  std::map<std::uint64_t, std::string> paths;
  std::error_code ignored;
  for (std::filesystem::directory_iterator entry(folder, ignored), end; entry != end; entry.increment(ignored)) {
    const std::string name = entry->path().stem();
    const auto pid = name.starts_with("perf-") ? parse_decimal(name.substr(5)) : std::nullopt;
    if (pid && *pid < kHighestPid && entry->path().extension() == ".map") paths[*pid] = entry->path();
  }
  return paths;
}

}  // namespace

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
  map.reused = SymbolTable(ranges_with_several_names(symbols));
  map.symbols = SymbolTable(std::move(symbols));
  return map;
}

const Symbol* PerfMapImage::symbol_at(ElfAddress address) const {
  if (map().reused.find(address) != nullptr) return nullptr;
  const Symbol* own = map().symbols.find(address);
  return own == nullptr && owner_.parent != nullptr ? owner_.parent->symbol_at(address) : own;
}

Reason PerfMapImage::why_unnamed(ElfAddress address) const {
  if (map().reused.find(address) != nullptr) return Reason::reused_address;
  return owner_.parent != nullptr ? owner_.parent->why_unnamed(address) : Reason::no_jit_symbols;
}

Reason PerfMapImage::failure() const {
  if (!symbols().empty()) return Reason::none;
  return owner_.parent != nullptr ? owner_.parent->failure() : Reason::no_jit_symbols;
}

/// Each process has its code at random addresses of its own.
bool PerfMapImage::fits_process(const FoundFile& file) const {
  constexpr std::uint64_t kReach = std::uint64_t{1} << 30U;
  const PerfMap map = PerfMap::parse(as_text(file.content->bytes()));
  return std::ranges::any_of(map.symbols.all(), [&](const Symbol& symbol) {
    return symbol.start.value - owner_.first_code.value + kReach < 2 * kReach;
  });
}

const Search& PerfMapImage::find_map() const {
  const SearchOptions& options = finder_.options();
  const std::string path(name());
  FileFinder::SearchPlan plan{.request = {FileRole::perf_map, path, ""}, .wanted_for = name()};
  if (!owner_.chosen_path.empty()) {
    plan.request.identity = owner_.state;
    plan.candidates.emplace_back(path);
    return finder_.find(plan);
  }
  if (!options.perf_map_folder.empty())
    plan.candidates.emplace_back(fmt::format("{}/{}", options.perf_map_folder, base_name(path)));
  if (owner_.files.is_guest()) {
    plan.request.identity = FileIdentity{.system = owner_.files}.distinction();
    if (!owner_.files.guest_root.empty()) plan.candidates.emplace_back(owner_.files.guest_root + path);
    return finder_.find(plan);
  }
  if (!system_.jit_folder.empty())
    plan.candidates.emplace_back(fmt::format("{}/{}", system_.jit_folder, base_name(path)));
  if (!options.symfs.empty()) plan.candidates.emplace_back(options.symfs + path);
  if (system_.still_runs(owner_.pid))
    plan.candidates.emplace_back(
        fmt::format("/proc/{}/root/tmp/perf-{}.map", owner_.pid, pid_in_own_namespace(owner_.pid)));
  const std::size_t chosen = plan.candidates.size();
  plan.candidates.emplace_back(path);
  if (!options.perf_map_folder.empty() && owner_.parent == nullptr && owner_.pid >= kHighestPid) {
    for (const auto& [pid, other] : maps_with_low_pids(options.perf_map_folder)) plan.candidates.emplace_back(other);
  }
  plan.judge = [&](const FoundFile& file, const ElfFile* /*elf*/, Attempt& attempt) {
    const auto index = static_cast<std::size_t>(std::ranges::find(plan.candidates, file.path, &Candidate::path) -
                                                plan.candidates.begin());
    if (index > chosen && !fits_process(file))
      attempt = {attempt.path, Reason::file_missing, "it is of another process"};
    if (index > chosen && attempt.refusal == Reason::none)
      finder_.diagnostics().warn(fmt::format(
          "{}: taken for the map of process {} in its container, as its addresses fit", file.path, owner_.pid));
    if (index != chosen) return;
    if (system_.is_other_machine()) {
      attempt = {attempt.path, Reason::no_jit_symbols, "the recording is from another machine"};
    } else if (system_.is_pid_reused(owner_.pid) && file.stamp && file.stamp->modified > system_.finished) {
      attempt = {attempt.path, Reason::no_jit_symbols, "a later process has this pid"};
    }
  };
  return finder_.find(plan);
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

  return map;
}

}  // namespace perfsym::core
