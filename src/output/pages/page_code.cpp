#include "output/pages/page_code.h"

#include <set>

#include "base/error.h"
#include "base/limits.h"
#include "output/code/listing.h"

namespace perfsym::core {

std::vector<JsonObject> source_excerpts(const Profile& profile, const SourceMap& map, Symbolizer& symbolizer,
                                        PageTables& tables) {
  constexpr std::uint32_t kContext = 4;
  HashMap<std::pair<const char*, std::uint32_t>, bool> seen;
  std::map<std::string_view, std::set<std::uint32_t>> wanted;
  for (const Profile::Place& place : profile.places) {
    for (const SourceFrame& frame : place.frames()) {
      const std::string_view file = frame.position.file;
      const std::uint32_t line = frame.position.line;
      if (line == 0 || !seen.try_emplace({file.data(), line}).second) continue;
      for (std::uint32_t step = 0; step <= 2 * kContext; ++step) wanted[file].insert(line - kContext + step);
    }
  }
  Diagnostics missing;  // the page says so where it matters
  std::vector<JsonObject> excerpts;
  for (const auto& [file, numbers] : wanted) {
    SourceFiles files(map, symbolizer, missing);
    JsonObject lines;
    for (const std::uint32_t number : numbers) {
      if (const auto text = files.line({file, number})) lines.text(std::to_string(number), *text);
    }
    if (!lines.members().empty()) excerpts.emplace_back().number("file", tables.text(file)).raw("lines", lines.str());
  }
  return excerpts;
}

std::vector<JsonObject> instruction_listings(const Profile& profile, Symbolizer& symbolizer, PageTables& tables,
                                             std::vector<std::string>& warnings) {
  struct Host {
    const Image* image = nullptr;
    const Symbol* symbol = nullptr;
    Costs costs;
    std::vector<std::uint32_t> places;
  };
  std::vector<Costs> costs(profile.places.size());
  const std::vector<Cost> totals = profile.totals();
  for (std::size_t index = 0; index < totals.size(); ++index) {
    const Profile::Node& node = profile.nodes[index];
    if (node.is_root()) continue;
    costs[node.item].self += node.self;
    costs[node.item].total += totals[index];
  }
  // The places of a function are next to each other.
  std::vector<Host> hosts;
  for (std::uint32_t index = 0; index < costs.size(); ++index) {
    const Resolution& resolution = *profile.places[index].resolution;
    const Symbol* symbol = resolution.symbol != nullptr ? resolution.symbol : resolution.unnamed;
    if (symbol == nullptr || !resolution.address) continue;
    if (hosts.empty() || hosts.back().symbol != symbol)
      hosts.push_back({profile.places[index].location->image, symbol});
    hosts.back().costs.self += costs[index].self;
    hosts.back().costs.total += costs[index].total;
    hosts.back().places.push_back(index);
  }
  std::ranges::stable_sort(hosts, std::greater(), [](const Host& host) {
    constexpr std::uint64_t kWorthOfSelf = 100;
    return host.costs.self.samples * kWorthOfSelf + host.costs.total.samples;
  });

  Disassembler disassembler;
  std::vector<JsonObject> listings;
  std::vector<std::pair<std::size_t, std::size_t>> rows(costs.size());
  std::uint64_t room = limits::kCodeInPage;
  try {
    for (const auto& [image, symbol, cost, places] : hosts) {
      if (symbol->size > room) continue;
      std::vector<std::uint64_t> offsets;
      std::vector<std::string> texts;
      for (std::uint64_t offset = 0; offset < symbol->size;) {
        const Instruction instruction = disassembler.decode(*image, symbol->start + offset, symbol->is_thumb);
        if (instruction.bytes.empty()) break;
        offsets.push_back(std::exchange(offset, offset + instruction.bytes.size()));
        texts.push_back(instruction_text(instruction, *image, symbolizer));
        room -= std::min<std::uint64_t>(room, instruction.bytes.size());
      }
      if (texts.empty()) continue;
      JsonObject& listing = listings.emplace_back();
      listing.text("name", printable(symbolizer.readable(symbol->name))).address("start", symbol->start.value);
      listing.number("length", texts.size());
      for (const std::uint64_t offset : offsets) tables.column("instructionOffset").add_step(offset);
      for (const std::string& text : texts) tables.column("instructionText").add_text(text + '\n');
      for (const std::uint32_t place : places) {
        // A caller's address lies inside its call.
        const auto after = std::ranges::upper_bound(
            offsets, profile.places[place].resolution->address.value_or(symbol->start) - symbol->start);
        rows[place] = {listings.size(), static_cast<std::size_t>(after - offsets.begin()) - 1};
      }
    }
  } catch (const Error& error) {
    warnings.emplace_back(error.what());
  }
  PackedColumn& listing_column = tables.column("listing");
  PackedColumn& row_column = tables.column("row");
  for (const auto& [listing, row] : rows) {
    listing_column.add(listing);
    row_column.add(row);
  }
  return listings;
}

}  // namespace perfsym::core
