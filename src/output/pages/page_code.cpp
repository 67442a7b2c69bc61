#include "output/pages/page_code.h"

#include "base/error.h"
#include "base/limits.h"

namespace perfsym::core {

std::vector<JsonObject> source_excerpts(const Profile& profile, PageTables& tables) {
  constexpr std::uint32_t kContext = 4;
  HashMap<std::pair<FileId, std::uint32_t>, bool> seen;
  std::map<std::string_view, std::set<std::uint32_t>> wanted;
  for (const PlaceId place : profile.places.ids()) {
    for (const Profile::Frame& frame : profile.frames_of(place)) {
      if (frame.line == 0 || !seen.try_emplace({frame.file, frame.line}).second) continue;
      for (std::uint32_t step = 0; step <= 2 * kContext; ++step)
        wanted[profile.files[frame.file]].insert(frame.line - kContext + step);
    }
  }
  std::vector<JsonObject> excerpts;
  for (const auto& [file, numbers] : wanted) {
    const CodeReader::SourceText source = profile.reader->open_sources(false);  // the page says what is missing
    JsonObject lines;
    for (const std::uint32_t number : numbers) {
      if (const auto text = source(file, number)) lines.text(std::to_string(number), *text);
    }
    if (!lines.members().empty()) excerpts.emplace_back().number("file", tables.text(file)).raw("lines", lines.str());
  }
  return excerpts;
}

std::vector<JsonObject> instruction_listings(const Profile& profile, PageTables& tables,
                                             std::vector<std::string>& warnings) {
  constexpr std::uint64_t kWorthOfSelf = 100;
  struct Host {
    const Profile::Definition* function;
    std::uint64_t worth = 0;
    std::vector<PlaceId> places;
  };
  // The places of a function are next to each other.
  const Rows<PlaceId, Costs> costs = profile.place_costs();
  std::vector<Host> hosts;
  for (const PlaceId place : profile.places.ids()) {
    const Profile::Definition& own = profile.host_of(place);
    if (own.size == 0) continue;
    if (hosts.empty() || hosts.back().function->start != own.start || hosts.back().function->binary != own.binary)
      hosts.push_back({&own});
    hosts.back().worth += costs[place].self.samples * kWorthOfSelf + costs[place].total.samples;
    hosts.back().places.push_back(place);
  }
  std::ranges::stable_sort(hosts, std::greater(), &Host::worth);

  std::vector<JsonObject> listings;
  Rows<PlaceId, std::pair<std::size_t, std::size_t>> rows(costs.size());
  std::uint64_t room = limits::kCodeInPage;
  try {
    for (const auto& [function, worth, places] : hosts) {
      if (function->size > room) continue;
      const auto [name, instructions] = profile.reader->list(*function, false);
      if (instructions.empty()) continue;
      room -= function->size;
      listings.emplace_back()
          .text("name", printable(name))
          .address("start", function->start)
          .number("length", instructions.size());
      PackedColumn& offsets = tables.column("instructionOffset");
      PackedColumn& texts = tables.column("instructionText");
      for (const ListedInstruction& instruction : instructions) {
        offsets.add_step(instruction.address - function->start);
        texts.add_text(instruction.text_with_target() + '\n');
      }
      for (const PlaceId place : places) {
        // A caller's address lies inside its call.
        const auto after =
            std::ranges::upper_bound(instructions, profile.places[place].address, {}, &ListedInstruction::address);
        rows[place] = {listings.size(), static_cast<std::size_t>(after - instructions.begin()) - 1};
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
