#include "output/code/annotation.h"

#include <fmt/format.h>

#include <filesystem>
#include <set>

#include "base/error.h"
#include "output/code/source_table.h"
#include "output/wording.h"
#include "query/function_search.h"

namespace perfsym::core {
namespace {

/// Costs that each stack adds to at most once.
struct Meter {
  void add(std::uint64_t stack, const Cost& cost, bool is_self) {
    if (is_self) costs.self += cost;
    if (std::exchange(last_stack, stack) != stack) costs.total += cost;
  }

  Costs costs;
  std::uint64_t last_stack = 0;
};

/// A real function that is the wanted one, or that has copies of it inlined.
struct Host {
  const Image* image = nullptr;
  const Symbol* symbol = nullptr;
  std::set<std::string_view> inlined;  ///< The stored names of those copies; none if it is the wanted one.
  Meter whole;
  std::map<ElfAddress, std::pair<Instruction, Meter>> instructions;
  std::map<LineCosts::key_type, Meter> lines;
};

class Annotator {
 public:
  Annotator(CodeKnowledge& code, const ListingOptions& options)
      : symbolizer_(code.symbolizer),
        options_(options),
        files_(options.source_map, code.symbolizer, code.diagnostics) {}

  std::string list_file(const Profile& profile, const Event* event, std::string_view name) {
    const SortKeys keys = SortKeys::parse("line");
    const FrameGroups groups(profile, keys);
    std::error_code ignored;
    const std::string ending = std::filesystem::exists(name, ignored) && name.starts_with('.')
                                   ? std::filesystem::absolute(name, ignored).lexically_normal().string()
                                   : fmt::format("{}{}", name.starts_with('/') ? "" : "/", name);
    std::vector<bool> is_in_file;
    for (const FrameGroup& group : groups.all())
      is_in_file.push_back(group.file == name || group.file.ends_with(ending));
    if (std::ranges::count(is_in_file, true) == 0) return "";
    Meter whole;
    std::map<LineCosts::key_type, Meter> lines;
    std::vector<std::uint32_t> frames;
    profile.for_each_stack([&](const Profile::Root& root, std::span<const std::uint32_t> places, const Cost& cost) {
      groups.of(places.first(root.event == event ? places.size() : 0), frames);
      ++stack_;
      for (std::size_t depth = 0; depth < frames.size(); ++depth) {
        if (!is_in_file[frames[depth]]) continue;
        whole.add(stack_, cost, depth == 0);
        lines[{groups.all()[frames[depth]].file, groups.all()[frames[depth]].line}].add(stack_, cost, depth == 0);
      }
    });
    if (options_.is_json) return source_json(costs_of(lines), sources());
    return heading(printable(name), whole.costs) + source_table(costs_of(lines), whole.costs.total, sources());
  }

  std::string list_function(const Profile& profile, const Event* event, std::string_view name) {
    const FrameGroups groups(profile, {});
    const FoundFunction found = find_function(profile, groups, event, name);
    std::vector<Host*> hosts(profile.places.size());
    for (std::uint32_t index = 0; index < hosts.size(); ++index) {
      for (std::size_t depth = 0; depth < groups.of(index).size(); ++depth) {
        if (found.groups[groups.of(index)[depth]])
          hosts[index] = host_of(profile.places[index], profile.places[index].frames()[depth]);
      }
    }
    profile.for_each_stack([&](const Profile::Root& root, std::span<const std::uint32_t> places, const Cost& cost) {
      ++stack_;
      for (std::size_t at = 0; root.event == event && at < places.size(); ++at) {
        if (hosts[places[at]] != nullptr)
          charge(*hosts[places[at]], profile.places[places[at]], groups.of(places[at]), found.groups, cost, at == 0);
      }
    });
    std::vector<const Host*> sorted;
    for (const auto& [key, host] : hosts_) {
      if (host.whole.costs.total.samples > 0) sorted.push_back(&host);
    }
    if (sorted.empty()) throw Error(fmt::format("there is no file with the instructions of {}", found.name));
    std::ranges::stable_sort(sorted, std::greater(), [](const Host* host) {
      return std::pair(host->inlined.empty(), host->whole.costs.total.period);
    });
    std::string text;
    for (const Host* host : sorted)
      text += (text.empty() || options_.is_json ? "" : "\n") + listing_of(*host, found.name);
    return text;
  }

 private:
  SourceFiles* sources() { return options_.shows_source ? &files_ : nullptr; }

  static LineCosts costs_of(const std::map<LineCosts::key_type, Meter>& lines) {
    LineCosts costs;
    for (const auto& [position, meter] : lines) costs[position] = meter.costs;
    return costs;
  }

  static std::string heading(std::string_view subject, const Costs& costs) {
    return fmt::format("{}: {} in it, and {} with its callees, which are 100%\n", subject,
                       counted(costs.self.samples, "sample"), costs.total.samples);
  }

  Host* host_of(const Profile::Place& place, const SourceFrame& frame) {
    const Resolution& resolution = *place.resolution;
    const Symbol* symbol = resolution.symbol != nullptr ? resolution.symbol : resolution.unnamed;
    if (symbol == nullptr || !resolution.address) return nullptr;
    const Image& image = *place.location->image;
    const auto [entry, is_new] = hosts_.try_emplace({image.id(), symbol->start}, Host{&image, symbol});
    Host& host = entry->second;
    // Debug information describes a function's own clone as if that had it inlined.
    const bool is_copy = frame.is_inlined && frame.name != resolution.function().name;
    if (is_copy && (is_new || !host.inlined.empty())) host.inlined.insert(frame.stored_name);
    if (!is_copy) host.inlined.clear();
    for (ElfAddress at = symbol->start; is_new && at - symbol->start < symbol->size;) {
      const Instruction instruction = disassembler_.decode(image, at, symbol->is_thumb);
      if (instruction.bytes.empty()) break;
      host.instructions[at].first = instruction;
      at = at + instruction.bytes.size();
    }
    return &host;
  }

  void charge(Host& host, const Profile::Place& place, std::span<const std::uint32_t> groups,
              const std::vector<bool>& wanted, const Cost& cost, bool is_innermost) const {
    host.whole.add(stack_, cost, is_innermost);
    // A caller's address lies inside its call.
    if (auto after = host.instructions.upper_bound(place.resolution->address.value_or(ElfAddress()));
        after != host.instructions.begin())
      (--after)->second.second.add(stack_, cost, is_innermost);
    for (std::size_t depth = 0; depth < groups.size(); ++depth) {
      const SourcePosition& position = place.frames()[depth].position;
      if (wanted[groups[depth]] && !position.file.empty())
        host.lines[{position.file, position.line}].add(stack_, cost, is_innermost && depth == 0);
    }
  }

  std::string listing_of(const Host& host, std::string_view name) {
    const Image& image = *host.image;
    const std::string own_name = printable(symbolizer_.readable(host.symbol->name));
    const Cost& whole = host.whole.costs.total;
    if (host.instructions.empty() && (options_.is_json || host.lines.empty()))
      throw Error(fmt::format("{}: there is no file with the instructions of {}", image.name(), own_name));
    std::string text;
    if (!options_.is_json) {
      text = heading(fmt::format("{}{} ({})", host.inlined.empty() ? "" : printable(name) + ", inlined into ", own_name,
                                 printable(image.name())),
                     host.whole.costs);
      text += source_table(costs_of(host.lines), whole, sources()) + "\n    Self   Total  Samples   Address\n";
    }
    std::string last_heading;
    for (const auto& [at, metered] : host.instructions) {
      const auto& [instruction, meter] = metered;
      const Resolution resolution = symbolizer_.resolve(image, at);
      const auto own = host.inlined.empty() ? resolution.frames.end() - 1
                                            : std::ranges::find_if(resolution.frames, [&](const SourceFrame& frame) {
                                                return host.inlined.contains(frame.stored_name);
                                              });
      if (own == resolution.frames.end()) continue;
      if (options_.is_json) {
        JsonObject json = instruction_json(instruction, image, resolution, symbolizer_, sources());
        const auto line = host.lines.find({own->position.file, own->position.line});
        add_costs(json, "", meter.costs).number_or_null("own_line", own->position.line);
        text += add_costs(json, "own_line_", line == host.lines.end() ? Costs() : line->second.costs).line();
        continue;
      }
      const std::string source = source_heading(resolution, sources());
      if (std::exchange(last_heading, source) != source && !source.empty())
        text += fmt::format("{:27}{}\n", "", source);
      const std::uint64_t samples = meter.costs.self.samples;
      text += fmt::format("{}{:>9} {:9x}  {}\n", shares_text(meter.costs, whole),
                          samples == 0 ? "" : std::to_string(samples), at.value,
                          instruction_text(instruction, image, symbolizer_));
    }
    return text;
  }

  Symbolizer& symbolizer_;
  const ListingOptions& options_;
  SourceFiles files_;
  Disassembler disassembler_;
  std::map<std::pair<std::uint32_t, ElfAddress>, Host> hosts_;
  std::uint64_t stack_ = 0;
};

}  // namespace

std::string annotation_text(CodeKnowledge& code, const Profile& profile, const Event* event, std::string_view name,
                            const ListingOptions& options) {
  Annotator annotator(code, options);
  const std::string file =
      name.find_first_of("./") == std::string_view::npos ? "" : annotator.list_file(profile, event, name);
  return file.empty() ? annotator.list_function(profile, event, name) : file;
}

}  // namespace perfsym::core
