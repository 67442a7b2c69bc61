#include "output/code/annotation.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "base/error.h"
#include "base/text_buffer.h"
#include "output/wording.h"

namespace perfsym::core {
namespace {

struct SampledFunction {
  const Image* image = nullptr;
  const Symbol* symbol = nullptr;
  Cost total;
  std::map<ElfAddress, Cost> costs;
};

std::vector<SampledFunction> functions_named(const Profile& profile, const Event* event, std::string_view name,
                                             const std::string& recording) {
  std::map<std::pair<std::uint32_t, ElfAddress>, SampledFunction> functions;
  std::set<std::string_view> hosts;
  std::set<std::string_view> similar;
  profile.for_each_stack([&](const Profile::Root& root, std::span<const std::uint32_t> places, const Cost& cost) {
    if (root.event != event || places.empty()) return;
    const auto [location, resolution] = profile.places[places.front()];
    const Symbol* symbol = resolution->symbol != nullptr ? resolution->symbol : resolution->unnamed;
    if (symbol == nullptr || !resolution->address) return;
    const SourceFrame& real = resolution->function();
    if (real.name == name || real.stored_name == name) {
      SampledFunction& function =
          functions.try_emplace({location->image->id(), symbol->start}, SampledFunction{location->image, symbol})
              .first->second;
      function.total += cost;
      function.costs[*resolution->address] += cost;
    } else if (std::ranges::any_of(resolution->frames, [&](const SourceFrame& frame) { return frame.name == name; })) {
      hosts.insert(real.name);
    } else if (real.name.find(name) != std::string_view::npos) {
      similar.insert(real.name);
    }
  });
  if (functions.empty()) {
    std::set<std::string_view>& others = hosts.empty() ? similar : hosts;
    while (others.size() > 5) others.erase(std::prev(others.end()));
    const std::string hint =
        fmt::format("; {} {}", hosts.empty() ? "similar names are" : "it is inlined into", fmt::join(others, ", "));
    throw Error(fmt::format("{}: no sample is in a function named {}{}", recording, name, others.empty() ? "" : hint));
  }
  std::vector<SampledFunction> sorted;
  sorted.reserve(functions.size());
  for (auto& [key, function] : functions) sorted.push_back(std::move(function));
  std::ranges::stable_sort(sorted, std::greater(),
                           [](const SampledFunction& function) { return function.total.period; });
  return sorted;
}

void list_function(const SampledFunction& function, Symbolizer& symbolizer, bool is_json, SourceFiles* sources,
                   TextBuffer& text) {
  const Image& image = *function.image;
  const std::string name = printable(symbolizer.readable(function.symbol->name));
  if (image.code_at(function.symbol->start).empty())
    throw Error(fmt::format("{}: there is no file with the instructions of {}", image.name(), name));
  if (!is_json)
    text.print("{} ({}): {}\n\n Percent  Samples   Address\n", name, printable(image.name()),
               counted(function.total.samples, "sample"));
  Disassembler disassembler;
  std::string last_heading;
  auto sampled = function.costs.begin();
  for (ElfAddress at = function.symbol->start; at - function.symbol->start < function.symbol->size;) {
    const Instruction instruction = disassembler.decode(image, at, function.symbol->is_thumb);
    if (instruction.bytes.empty()) break;
    Cost cost;
    for (; sampled != function.costs.end() && sampled->first < at + instruction.bytes.size(); ++sampled)
      cost += sampled->second;
    const Resolution resolution = symbolizer.resolve(image, at);
    if (is_json) {
      text.add(instruction_json(instruction, image, resolution, symbolizer, sources)
                   .number("samples", cost.samples)
                   .number("period", cost.period)
                   .line());
    } else {
      const std::string heading = source_heading(resolution, sources);
      if (std::exchange(last_heading, heading) != heading && !heading.empty()) text.print("{:19}{}\n", "", heading);
      const std::string share =
          cost.samples == 0 ? ""
                            : fmt::format("{:>8} {:8}", percentage(cost.period, function.total.period), cost.samples);
      text.print("{:17} {:9x}  {}\n", share, at.value, instruction_text(instruction, image, symbolizer));
    }
    at = at + instruction.bytes.size();
  }
}

}  // namespace

void write_annotation(CodeKnowledge& code, const std::string& recording, const Profile& profile, const Event* event,
                      std::string_view name, const ListingOptions& options, OutputFile& output) {
  SourceFiles sources(options.source_map, code.diagnostics);
  TextBuffer text;
  for (const SampledFunction& function : functions_named(profile, event, name, recording)) {
    if (text.size() > 0 && !options.is_json) text.add('\n');
    list_function(function, code.symbolizer, options.is_json, options.shows_source ? &sources : nullptr, text);
  }
  output.write(text.view());
}

}  // namespace perfsym::core
