#include "ingest/data_names.h"

#include <sys/mman.h>

#include "address_space/placement.h"
#include "base/text.h"

namespace perfsym::core {

/// The file offsets of data are no guide: zeroed variables lie past the file's end, most of them in the anonymous
/// mapping that follows it. So this goes by where the file's code lies.
DataNames::Owner DataNames::owner_of(const Mapping& mapping, const AddressSpace& space) {
  constexpr std::uint64_t kLargestFile = std::uint64_t{4} << 30U;
  std::vector<Mapping> below =
      space.mapped().overlapping({mapping.start.value - std::min(mapping.start.value, kLargestFile)}, mapping.end);
  const auto is_file = [](const Mapping& one) { return one.image->kind() == Image::Kind::file; };
  const auto last = std::find_if(below.rbegin(), below.rend(), is_file);
  const auto code = std::find_if(last, below.rend(), [&](const Mapping& one) {
    return one.image == last->image && (one.protection & PROT_EXEC) != 0;
  });
  if (code == below.rend()) return {};
  const std::optional<Placement> placement = placements_of({&*code, 1}).front();
  return placement ? Owner{code->image, placement->bias} : Owner();
}

std::string_view DataNames::at(const StackedSample& sample, Symbolizer& symbolizer) {
  constexpr std::size_t kMostRemembered = 1 << 16;
  const RuntimeAddress address{sample.address};
  const AddressSpace& space = space_holding(sample, address);
  const Mapping* mapping = space.find(address);
  if (mapping == nullptr) return "[unknown]";
  const Symbol* symbol = nullptr;
  if (mapping->image->is_in_kernel()) {
    symbol = Location{mapping->image, mapping->offset_of(address)}.symbol();
  } else {
    if (owners_.size() == kMostRemembered) owners_.clear();
    const auto [known, is_new] = owners_.try_emplace({space.version(), mapping->start.value});
    if (is_new) known->second = owner_of(*mapping, space);
    if (const Image* image = known->second.image) symbol = image->symbol_at({address.value - known->second.bias});
  }
  if (symbol != nullptr) return symbolizer.readable(symbol->name);
  if (mapping->path.empty() || mapping->path == "//anon") return "[anonymous]";
  return mapping->image->is_in_kernel() ? mapping->image->name() : mapping->path;
}

}  // namespace perfsym::core
