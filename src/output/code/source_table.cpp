#include "output/code/source_table.h"

#include "output/wording.h"

namespace perfsym::core {

std::string shares_text(const Costs& costs, const Cost& whole) {
  const auto share = [&](const Cost& cost) { return cost.samples == 0 ? "" : percentage(cost.period, whole.period); };
  return fmt::format("{:>8}{:>8}", share(costs.self), share(costs.total));
}

JsonObject& add_costs(JsonObject& json, const std::string& prefix, const Costs& costs) {
  json.number(prefix + "samples", costs.self.samples).number(prefix + "period", costs.self.period);
  return json.number(prefix + "total_samples", costs.total.samples).number(prefix + "total_period", costs.total.period);
}

std::string source_table(const LineCosts& lines, const Cost& whole, SourceFiles* sources) {
  constexpr std::uint32_t kAround = 2;
  LineCosts shown = lines;
  for (const auto& [position, costs] : lines) {
    const auto [file, line] = position;
    for (std::uint32_t near = line - std::min(line, kAround); sources != nullptr && near - kAround != line + 1;
         ++near) {
      if (sources->line({file, near})) shown.try_emplace({file, near});
    }
  }
  std::string text;
  std::pair<std::string_view, std::uint32_t> last;
  for (const auto& [position, costs] : shown) {
    const auto [file, line] = position;
    if (file != last.first) text += fmt::format("\n    Self   Total   Line  {}\n", printable(file));
    const auto source = sources == nullptr ? std::nullopt : sources->line({file, line});
    if (source && file == last.first && line != last.second + 1) text += fmt::format("{:>23}\n", "...");
    text += fmt::format("{}{:7}{}\n", shares_text(costs, whole), line,
                        source.value_or("").empty() ? "" : "  " + source.value_or(""));
    last = position;
  }
  return text;
}

std::string source_json(const LineCosts& lines, SourceFiles* sources) {
  std::string text;
  for (const auto& [position, costs] : lines) {
    JsonObject json;
    json.text("file", position.first).number("line", position.second);
    if (const auto line = sources == nullptr ? std::nullopt : sources->line({position.first, position.second}))
      json.text("source", *line);
    text += add_costs(json, "", costs).line();
  }
  return text;
}

}  // namespace perfsym::core
