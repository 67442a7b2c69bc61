#include "output/pages/palette.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

namespace perfsym::core {
namespace {

using Rgb = std::array<double, 3>;

std::string blend(Rgb from, Rgb to, double share) {
  const auto channel = [&](std::size_t index) { return std::lround(std::lerp(from[index], to[index], share)); };
  return fmt::format("#{:02x}{:02x}{:02x}", channel(0), channel(1), channel(2));
}

}  // namespace

std::string color_of(const CallTree::Label& label) {
  std::uint32_t hash = 128;
  for (const char c : label.text) hash = (hash * 31 + static_cast<unsigned char>(c)) % 257;
  const double shade = hash / 256.0;
  switch (label.kind) {
    case CallTree::Kind::user: return blend({250, 166, 96}, {252, 212, 112}, shade);
    case CallTree::Kind::inlined: return blend({140, 212, 176}, {184, 228, 168}, shade);
    case CallTree::Kind::kernel: return blend({134, 178, 240}, {170, 206, 248}, shade);
    case CallTree::Kind::unknown: return blend({168, 168, 168}, {188, 188, 188}, shade);
    case CallTree::Kind::tail_call: return "#d3b8f2";
    case CallTree::Kind::running: return "#7fd47f";
    case CallTree::Kind::runnable: return "#f5e15a";
    case CallTree::Kind::sleeping: return "#8fd9ea";
    case CallTree::Kind::disk: return "#ef9ad0";
    case CallTree::Kind::gap:
    case CallTree::Kind::cut: return "#f58f8f";
    default: return "#dde1e6";
  }
}

std::string color_of_change(std::uint64_t before, std::uint64_t after) {
  const auto larger = static_cast<double>(std::max({before, after, std::uint64_t{1}}));
  const double change = (static_cast<double>(after) - static_cast<double>(before)) / larger;
  return blend({236, 236, 236}, change > 0 ? Rgb{240, 92, 80} : Rgb{84, 148, 240}, std::abs(change));
}

std::string colors_json() {
  std::vector<std::string> colors;
  for (int kind = 0; kind <= static_cast<int>(CallTree::Kind::gap); ++kind)
    colors.push_back(color_of({"", static_cast<CallTree::Kind>(kind)}));
  for (const auto& [name, color] : legend(true)) colors.push_back(color);
  return fmt::format(R"(["{}"])", fmt::join(colors, R"(",")"));
}

std::vector<std::pair<std::string_view, std::string>> legend(bool is_comparison) {
  using enum CallTree::Kind;
  if (is_comparison)
    return {{"more", color_of_change(0, 1)}, {"the same", color_of_change(1, 1)}, {"less", color_of_change(1, 0)}};
  return {{"user", color_of({"", user})},       {"inlined", color_of({"", inlined})},
          {"kernel", color_of({"", kernel})},   {"tail call (inferred)", color_of({"", tail_call})},
          {"unknown", color_of({"", unknown})}, {"cut stack", color_of({"", cut})}};
}

}  // namespace perfsym::core
