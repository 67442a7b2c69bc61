#include "base/error.h"
#include "diagnosis/maps.h"
#include "output/pages/page.h"
#include "output/wording.h"

namespace perfsym::core {
namespace {

/// For how many of an address space's changes each piece of it was live.
class Lifetimes {
 public:
  /// Returns how many pieces that began.
  std::size_t add(const Change& change) {
    const std::size_t known = pieces_.size();
    const bool is_whole = change.kind == Change::Kind::fork || change.kind == Change::Kind::exec;
    const bool is_code = !is_whole && change.kind != Change::Kind::mmap;
    owner_ = owner_text(change.machine, change.pid, change.comm);
    RuntimeAddress from = is_whole ? RuntimeAddress{0} : change.mapping.start;
    RuntimeAddress to = is_whole ? RuntimeAddress{UINT64_MAX} : change.mapping.end;
    if (is_whole) {
      for (const auto& [key, index] : std::exchange(live_, {})) pieces_[index].last = events_.size();
    }
    for (const Mapping& old : is_whole ? std::vector<Mapping>() : mappings_hit_by(change)) {
      if (auto ended = live_.extract({is_code, old.start})) pieces_[ended.mapped()].last = events_.size();
      from = std::min(from, old.start);
      to = std::max(to, old.end);
    }
    for (const Mapping& piece : (is_code ? change.after.placed_code() : change.after.mapped()).overlapping(from, to)) {
      live_[{is_code, piece.start}] = pieces_.size();
      pieces_.push_back({piece, events_.size()});
    }
    events_.push_back(JsonObject()
                          .number("number", change.number)
                          .text("event", name_of(change.kind))
                          .text("time", seconds(change.time)));
    return pieces_.size() - known;
  }

  [[nodiscard]] JsonObject json() const {
    std::vector<JsonObject> pieces;
    pieces.reserve(pieces_.size());
    for (const Piece& piece : pieces_)
      pieces.push_back(mapping_json(piece.mapping)
                           .number("origin", piece.mapping.origin)
                           .number("first", piece.first)
                           .number("last", std::min(piece.last, events_.size())));
    return JsonObject().text("name", owner_).list("events", events_).list("pieces", pieces);
  }

 private:
  struct Piece {
    Mapping mapping;
    std::size_t first;
    std::size_t last = SIZE_MAX;  ///< The change that ended it.
  };

  std::string owner_;
  std::vector<JsonObject> events_;
  std::vector<Piece> pieces_;
  std::map<std::pair<bool, RuntimeAddress>, std::size_t> live_;
};

}  // namespace

void write_map_page(MapSource& source, const MapQuery& query, OutputFile& output) {
  std::map<std::pair<std::uint32_t, std::int32_t>, Lifetimes> spaces;  // the kernel's pid sorts last
  std::size_t pieces = 0;
  replay_for(source, query, [&](const Change& change) {
    pieces += spaces[{change.pid, change.machine}].add(change);
    if (pieces > limits::kDrawnMappings)
      throw Error(fmt::format("{}: more than {} pieces to draw; narrow it with --pid or --time", source.name(),
                              limits::kDrawnMappings));
  });
  std::vector<JsonObject> objects;
  objects.reserve(spaces.size());
  for (const auto& [owner, lifetimes] : spaces) objects.push_back(lifetimes.json());
  constexpr std::string_view kBody =
      R"(<nav><select id="space" aria-label="Address space" autocomplete="off"></select></nav>
<p>Each row is a range of addresses, not to scale, and each column an event. A bar lasts until an event cuts or replaces it. Code has a dark edge. Point at a bar for details.</p>
<svg id="picture"></svg>)";
  constexpr std::string_view kStyle =
      "svg text { font: 11px var(--mono); fill: var(--ink); pointer-events: none; } svg text.inside { fill: #1d2228; }";
  constexpr std::string_view kScript =
#include "embedded/map_page.js.inc"
      ;
  output.write(html_page(source.name() + ": mappings over time", kStyle, kBody,
                         JsonObject().list("spaces", objects).str(), kScript));
}

}  // namespace perfsym::core
