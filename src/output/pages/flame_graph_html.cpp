#include <fmt/format.h>
#include <fmt/ranges.h>

#include <numeric>

#include "base/text.h"
#include "output/json_object.h"
#include "output/pages/flame_graph.h"
#include "output/pages/page.h"
#include "output/pages/palette.h"

namespace perfsym::core {
namespace {

/// Five bits to a character, from the lowest; the sixth says that more follow. '#' stands in for the backslash.
void add_packed(std::string& text, std::uint64_t value) {
  for (; value >= 32; value >>= 5U) text += static_cast<char>(63 + 32 + (value & 31U));
  text += value == '\\' - 63 ? '#' : static_cast<char>(63 + value);
}

class TextTable {
 public:
  TextTable() { index_of(""); }

  std::size_t index_of(std::string_view text) {
    const auto [entry, is_new] = indexes_.try_emplace(text, quoted_.size());
    if (is_new) quoted_.push_back(json_string(text));
    return entry->second;
  }
  [[nodiscard]] std::string json() const { return fmt::format("[{}]", fmt::join(quoted_, ",")); }

 private:
  HashMap<std::string_view, std::size_t, std::hash<std::string_view>> indexes_;
  std::vector<std::string> quoted_;
};

std::string page_data(const FlameGraph& graph) {
  const CallTree& tree = graph.tree;
  TextTable texts;
  std::vector<std::string> labels;
  for (const CallTree::Label& label : tree.labels()) {
    labels.push_back(fmt::format(R"([{},{},{},"{}"])", json_string(label.text), static_cast<int>(label.kind),
                                 texts.index_of(label.detail), color_of(label)));
  }
  std::uint64_t scale = 0;
  for (const CallTree::Node& node : tree.nodes()) scale = std::gcd(scale, std::gcd(node.self[0], node.self[1]));
  scale = std::max<std::uint64_t>(scale, 1);

  std::string nodes;
  std::vector<std::size_t> positions;
  HashMap<std::pair<const char*, std::uint32_t>, std::size_t> position_numbers{{{nullptr, 0}, 0}};
  std::size_t next_depth = 0;
  tree.walk([&](std::uint32_t index, std::size_t depth) {
    const CallTree::Node& node = tree.nodes()[index];
    const SourcePosition position = tree.position(index);
    const auto [number, is_new] =
        position_numbers.try_emplace({position.file.data(), position.line}, position_numbers.size());
    if (is_new) positions.insert(positions.end(), {texts.index_of(position.file), position.line});
    add_packed(nodes, std::exchange(next_depth, depth + 1) - depth);
    add_packed(nodes, node.label);
    add_packed(nodes, number->second);
    add_packed(nodes, node.self.at(graph.side()) / scale);
    add_packed(nodes, node.self.at(1 - graph.side()) / scale);
  });

  std::vector<std::string> swatches;
  for (const auto& [name, color] : legend(graph.is_comparison))
    swatches.push_back(fmt::format(R"(["{}","{}"])", name, color));
  constexpr std::array kUnits{"samples", "events", "ns"};
  JsonObject data;
  data.text("unit", kUnits.at(static_cast<std::size_t>(graph.unit)))
      .flag("isComparison", graph.is_comparison)
      .number("scale", scale);
  data.raw("legend", fmt::format("[{}]", fmt::join(swatches, ",")))
      .raw("labels", fmt::format("[{}]", fmt::join(labels, ",")));
  data.raw("texts", texts.json()).raw("positions", fmt::format("[{}]", fmt::join(positions, ",")));
  return data.number("count", tree.nodes().size() - 1).raw("nodes", '"' + nodes + '"').str();
}

}  // namespace

std::string flame_graph_html(const FlameGraph& graph) {
  constexpr std::string_view kBody =
#include "embedded/flame_graph.html.inc"
      ;
  constexpr std::string_view kScript =
#include "embedded/flame_graph.js.inc"
      ;
  return html_page(graph.title, kBody, page_data(graph), kScript);
}

}  // namespace perfsym::core
