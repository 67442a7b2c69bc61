#include "output/pages/palette.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "output/json_object.h"

namespace perfsym::core {
namespace {

using Rgb = std::array<double, 3>;
using Kind = CallTree::Kind;

constexpr auto kKindNames =
    std::to_array<std::pair<CallTree::Kind, std::string_view>>({{Kind::user, "user"},
                                                                {Kind::inlined, "inlined"},
                                                                {Kind::kernel, "kernel"},
                                                                {Kind::tail_call, "tail call (inferred)"},
                                                                {Kind::unknown, "unknown"},
                                                                {Kind::cut, "cut stack"},
                                                                {Kind::thread, "thread"},
                                                                {Kind::running, "running"},
                                                                {Kind::runnable, "runnable"},
                                                                {Kind::sleeping, "sleeping"},
                                                                {Kind::disk, "disk"},
                                                                {Kind::gap, "gap"}});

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
    case Kind::user: return blend({250, 166, 96}, {252, 212, 112}, shade);
    case Kind::inlined: return blend({140, 212, 176}, {184, 228, 168}, shade);
    case Kind::kernel: return blend({134, 178, 240}, {170, 206, 248}, shade);
    case Kind::unknown: return blend({168, 168, 168}, {188, 188, 188}, shade);
    case Kind::tail_call: return "#d3b8f2";
    case Kind::running: return "#7fd47f";
    case Kind::runnable: return "#f5e15a";
    case Kind::sleeping: return "#8fd9ea";
    case Kind::disk: return "#ef9ad0";
    case Kind::gap:
    case Kind::cut: return "#f58f8f";
    default: return "#dde1e6";
  }
}

std::string color_of_change(std::uint64_t before, std::uint64_t after) {
  const auto larger = static_cast<double>(std::max({before, after, std::uint64_t{1}}));
  const double change = (static_cast<double>(after) - static_cast<double>(before)) / larger;
  return blend({236, 236, 236}, change > 0 ? Rgb{240, 92, 80} : Rgb{84, 148, 240}, std::abs(change));
}

std::string_view name_of(Kind kind) {
  return std::ranges::find(kKindNames, kind, &std::pair<Kind, std::string_view>::first)->second;
}

std::string colors_json() {
  JsonObject colors;
  for (const auto& [kind, name] : kKindNames) colors.text(name, color_of({"", kind}));
  for (const auto& [name, color] : legend(true)) colors.text(name, color);
  return colors.str();
}

std::vector<std::pair<std::string_view, std::string>> legend(bool is_comparison) {
  if (is_comparison)
    return {{"more", color_of_change(0, 1)}, {"the same", color_of_change(1, 1)}, {"less", color_of_change(1, 0)}};
  std::vector<std::pair<std::string_view, std::string>> entries;
  for (const Kind kind : {Kind::user, Kind::inlined, Kind::kernel, Kind::tail_call, Kind::unknown, Kind::cut})
    entries.emplace_back(name_of(kind), color_of({"", kind}));
  return entries;
}

}  // namespace perfsym::core
