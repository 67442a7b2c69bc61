#include <fmt/format.h>

#include <numeric>

#include "base/short_names.h"
#include "base/text.h"
#include "output/pages/flame_graph.h"
#include "output/pages/palette.h"

namespace perfsym::core {
namespace {

constexpr double kPictureWidth = 1200;
constexpr double kMargin = 10;
constexpr double kLetterWidth = 7.25;
constexpr double kNarrowestBox = 0.25;
constexpr std::size_t kRowHeight = 18;
constexpr std::size_t kHeadingHeight = 52;
constexpr std::size_t kBytesOfBox = 200;  // without its name
constexpr std::size_t kMostBytes = std::size_t{16} << 20U;

using Totals = std::array<std::uint64_t, 2>;

std::string hover_text(const FlameGraph& graph, std::uint32_t node, const Totals& total, std::uint64_t whole) {
  const CallTree::Label& label = graph.tree.labels()[graph.tree.nodes()[node].label];
  if (graph.is_comparison)
    return fmt::format("{}: {} to {}", label.text, amount(total[0], graph.unit), amount(total[1], graph.unit));
  return fmt::format(
      "{}: {}, {} ({}) {}{}", label.text, amount(total[0], graph.unit), percentage(total[0], whole), label.detail,
      position_text(graph.tree.line_of(node).file, graph.tree.line_of(node).number, true),
      total[1] == 0 ? "" : fmt::format("; {} of it is in stitched stacks", percentage(total[1], total[0])));
}

std::string heading(const FlameGraph& graph) {
  std::string text =
      fmt::format(R"(<text x="{}" y="20" font-size="15" font-weight="bold">{}</text>)", kMargin, xml_text(graph.title));
  double x = kMargin;
  for (const auto& [name, color] : legend(graph.is_comparison)) {
    text += fmt::format(R"(<rect x="{}" y="31" width="11" height="11" fill="{}"/><text x="{}" y="41">{}</text>)", x,
                        color, x + 15, name);
    x += 30 + kLetterWidth * static_cast<double>(name.size());
  }
  for (std::size_t line = 0; line < graph.warnings.size(); ++line)
    text += fmt::format(R"(<text x="{}" y="{}" fill="#b3261e">Warning: {}</text>)", kMargin,
                        kHeadingHeight + line * kRowHeight + 10, xml_text(graph.warnings[line]));
  return text;
}

}  // namespace

std::string flame_graph_svg(const FlameGraph& graph) {
  const std::vector<CallTree::Node>& nodes = graph.tree.nodes();
  std::vector<Totals> totals(nodes.size());
  for (std::size_t index = nodes.size() - 1; index > 0; --index) {
    for (const std::size_t side : {0U, 1U})
      totals[nodes[index].parent][side] += totals[index][side] += nodes[index].self[side];
  }
  const auto weight_of = [&](std::uint32_t node) {
    return static_cast<double>(totals[node][0] + (graph.is_comparison ? totals[node][1] : 0));
  };
  const double scale = (kPictureWidth - 2 * kMargin) / std::max(1.0, weight_of(0));
  const auto width_of = [&](std::uint32_t node) { return weight_of(node) * scale; };
  std::vector<std::size_t> row_bytes;
  graph.tree.walk([&](std::uint32_t node, std::size_t depth) {
    if (width_of(node) < kNarrowestBox) return;
    row_bytes.resize(std::max(row_bytes.size(), depth + 1));
    row_bytes[depth] += kBytesOfBox + graph.tree.labels()[nodes[node].label].text.size();
  });
  std::partial_sum(row_bytes.begin(), row_bytes.end(), row_bytes.begin());
  const auto rows = static_cast<std::size_t>(std::ranges::upper_bound(row_bytes, kMostBytes) - row_bytes.begin());
  const std::size_t top = kHeadingHeight + graph.warnings.size() * kRowHeight;
  std::string boxes;
  if (rows < row_bytes.size()) {
    boxes = fmt::format(
        R"(<text x="{}" y="41" text-anchor="end">{} deeper rows are left out; the .html page has all</text>)",
        kPictureWidth - kMargin, row_bytes.size() - rows);
  }
  std::vector<double> next_x{kMargin};
  graph.tree.walk([&](std::uint32_t node, std::size_t depth) {
    const double width = width_of(node);
    const double x = std::exchange(next_x[depth], next_x[depth] + width);
    next_x.resize(depth + 1);
    next_x.push_back(x);
    if (width < kNarrowestBox || depth >= rows) return;
    const CallTree::Label& label = graph.tree.labels()[nodes[node].label];
    const std::size_t y = top + depth * kRowHeight;
    boxes += fmt::format(R"(<rect x="{:.2f}" y="{}" width="{:.2f}" height="{}" fill="{}"><title>{}</title></rect>)", x,
                         y, width > 2 ? width - 1 : width, kRowHeight - 1,
                         graph.is_comparison ? color_of_change(totals[node][0], totals[node][1]) : color_of(label),
                         xml_text(hover_text(graph, node, totals[node], totals[0][0])));
    if (!graph.is_comparison && totals[node][1] > 0) {
      boxes += fmt::format(R"(<path d="M{:.2f} {}h{:.2f}" stroke="#1d2228" stroke-dasharray="2"/>)", x,
                           y + kRowHeight - 2, static_cast<double>(totals[node][1]) * scale);
    }
    const double room = (width - 7) / kLetterWidth;
    if (room >= 3)
      boxes += fmt::format(R"(<text x="{:.2f}" y="{}">{}</text>)", x + 3, y + 13,
                           xml_text(shortened(label.text, static_cast<std::size_t>(room))));
    boxes += '\n';
  });
  return fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?>
<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}" font-family="monospace" font-size="12" fill="#1d2228">
<style>text {{ pointer-events: none; }}</style>
<rect width="100%" height="100%" fill="#fff"/>
{2}
{3}</svg>
)",
                     kPictureWidth, top + rows * kRowHeight + 10, heading(graph), boxes);
}

}  // namespace perfsym::core
